//! Undoes gzip, and turns UTF-16 into UTF-8. Bytes that are no UTF-8 pass, and are replaced when a line is made of them.

use std::io::Write;

use encoding_rs::{Encoding, UTF_8, UTF_16LE};
use flate2::write::MultiGzDecoder;

type Out<'a> = &'a mut dyn FnMut(&[u8]);

/// A packed file may expand to this, plus so many times its own size. Logs shrink some ten times.
pub const FREE_EXPANSION: u64 = 2 << 30;
pub const MOST_RATIO: u64 = 100;

/// How unpacking ended.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Gzip {
    /// At the end of the input, or it was not compressed.
    #[default]
    Fine,
    Damaged,
    TooLarge,
}

/// Holds back the first `N` bytes of a stream, so that a decision about them cannot depend on chunk sizes.
#[derive(Default)]
pub struct Head<const N: usize>(Vec<u8>);

impl<const N: usize> Head<N> {
    /// Once the head is full: the head, and the rest of this chunk.
    pub fn fill<'a>(&mut self, bytes: &'a [u8]) -> Option<(Vec<u8>, &'a [u8])> {
        let (wanted, rest) = bytes.split_at(bytes.len().min(N - self.0.len()));
        self.0.extend_from_slice(wanted);
        (self.0.len() == N).then(|| (self.take(), rest))
    }

    pub fn take(&mut self) -> Vec<u8> {
        std::mem::take(&mut self.0)
    }
}

#[derive(Default)]
pub struct Decoder {
    compression: Compression,
    text: Text,
}

impl Decoder {
    pub fn feed(&mut self, bytes: &[u8], out: Out) {
        self.compression.feed(bytes, &mut |plain| self.text.decode(plain, false, out));
    }

    pub fn finish(mut self, out: Out) -> Gzip {
        let gzip = self.compression.finish(&mut |plain| self.text.decode(plain, false, out));
        self.text.decode(&[], true, out);
        gzip
    }
}

/// UTF-8, unless a byte-order mark says otherwise.
enum Text {
    Unknown(Head<3>),
    Utf8,
    /// An `encoding_rs::Decoder` would bring the tables of every other encoding, a tenth of the page's first load.
    Utf16 {
        unit: fn([u8; 2]) -> u16,
        pending: Vec<u8>,
    },
}

impl Default for Text {
    fn default() -> Self {
        Text::Unknown(Head::default())
    }
}

impl Text {
    fn decode(&mut self, bytes: &[u8], is_last: bool, out: Out) {
        match self {
            Text::Unknown(head) => {
                let Some((head, rest)) = head.fill(bytes).or_else(|| is_last.then(|| (head.take(), &[][..]))) else {
                    return;
                };
                let (encoding, mark) = Encoding::for_bom(&head).unwrap_or((UTF_8, 0));
                *self = if encoding == UTF_8 {
                    Text::Utf8
                } else {
                    let unit = if encoding == UTF_16LE { u16::from_le_bytes } else { u16::from_be_bytes };
                    Text::Utf16 { unit, pending: Vec::new() }
                };
                self.decode(&head[mark..], false, out);
                self.decode(rest, is_last, out);
            }
            Text::Utf8 => out(bytes),
            Text::Utf16 { unit, pending } => {
                pending.extend_from_slice(bytes);
                let mut units: Vec<u16> = pending.as_chunks().0.iter().copied().map(*unit).collect();
                // A chunk can end between the halves of a surrogate pair.
                units.pop_if(|last| !is_last && (0xd800..0xdc00).contains(last));
                pending.drain(..2 * units.len());
                let mut text = vec![0; 3 * units.len()];
                let written = encoding_rs::mem::convert_utf16_to_utf8(&units, &mut text);
                out(&text[..written]);
            }
        }
    }
}

enum Compression {
    Unknown(Head<3>),
    None,
    Gzip { decoder: Box<MultiGzDecoder<Vec<u8>>>, room: u64 },
    Stopped(Gzip),
}

impl Default for Compression {
    fn default() -> Self {
        Compression::Unknown(Head::default())
    }
}

impl Compression {
    fn feed(&mut self, bytes: &[u8], out: Out) {
        match self {
            Compression::Unknown(head) => {
                let Some((head, rest)) = head.fill(bytes) else { return };
                *self = match head[..] {
                    [0x1f, 0x8b, 0x08] => {
                        Compression::Gzip { decoder: Box::new(MultiGzDecoder::new(Vec::new())), room: FREE_EXPANSION }
                    }
                    _ => Compression::None,
                };
                self.feed(&head, out);
                self.feed(rest, out);
            }
            Compression::None => out(bytes),
            Compression::Gzip { decoder, room } => {
                // Deflate expands about a thousandfold at most, so small pieces bound the memory.
                for piece in bytes.chunks(2048) {
                    let result = decoder.write_all(piece).and_then(|()| decoder.flush());
                    out(decoder.get_ref());
                    let left = (*room + piece.len() as u64 * MOST_RATIO).checked_sub(decoder.get_ref().len() as u64);
                    decoder.get_mut().clear();
                    match (result, left) {
                        (Ok(()), Some(left)) => *room = left,
                        (Ok(()), None) => return *self = Compression::Stopped(Gzip::TooLarge),
                        (Err(_), _) => return *self = Compression::Stopped(Gzip::Damaged),
                    }
                }
            }
            Compression::Stopped(_) => {}
        }
    }

    fn finish(&mut self, out: Out) -> Gzip {
        match self {
            Compression::Unknown(head) => out(&head.take()),
            Compression::None => {}
            Compression::Gzip { decoder, .. } => {
                let result = decoder.try_finish();
                out(decoder.get_ref());
                return result.map_or(Gzip::Damaged, |()| Gzip::Fine);
            }
            Compression::Stopped(why) => return *why,
        }
        Gzip::Fine
    }
}

#[cfg(test)]
mod tests {
    use flate2::write::GzEncoder;

    use super::*;

    /// How much comes out of this text, packed, when only 1 MB of expansion is free, and how that ends.
    fn unpack(text: &[u8]) -> (usize, Gzip) {
        let mut packed = GzEncoder::new(Vec::new(), flate2::Compression::default());
        packed.write_all(text).expect("memory takes any bytes");
        let mut stage = Compression::Gzip { decoder: Box::new(MultiGzDecoder::new(Vec::new())), room: 1 << 20 };
        let mut length = 0;
        stage.feed(&packed.finish().expect("memory takes any bytes"), &mut |plain| length += plain.len());
        let ending = stage.finish(&mut |plain| length += plain.len());
        (length, ending)
    }

    #[test]
    fn utf16_of_either_order_is_read_wherever_the_chunks_end() {
        let text = "設備 🔥 ok\n";
        for order in [u16::to_le_bytes, u16::to_be_bytes] {
            let bytes: Vec<u8> = [0xfeff].into_iter().chain(text.encode_utf16()).flat_map(order).collect();
            for size in 1..=bytes.len() {
                let (mut decoder, mut plain) = (Decoder::default(), Vec::new());
                bytes.chunks(size).for_each(|chunk| decoder.feed(chunk, &mut |part| plain.extend_from_slice(part)));
                decoder.finish(&mut |part| plain.extend_from_slice(part));
                assert_eq!(plain, text.as_bytes());
            }
        }
    }

    #[test]
    fn a_file_that_expands_like_a_bomb_is_stopped_early() {
        let (length, ending) = unpack(&vec![b'a'; 12 << 20]);
        assert_eq!(ending, Gzip::TooLarge);
        assert!(length < 4 << 20, "{length}");
    }

    #[test]
    fn a_log_may_expand_past_the_free_amount() {
        let log: String = (0..100_000).map(|step| format!("step {step} of the run, loss {}\n", step % 977)).collect();
        assert_eq!(unpack(log.as_bytes()), (log.len(), Gzip::Fine));
    }
}
