//! The formats: how each begins, and the crate that decompresses it.

use std::io::{BufRead, Read};

/// Enough to hold the mark of every format.
pub const MARK_BYTES: usize = 512;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Format {
    Zip,
    Tar,
    Gzip,
    Xz,
    Zstd,
    Bzip2,
}

impl Format {
    pub fn of(head: &[u8]) -> Option<Format> {
        Some(match head {
            [b'P', b'K', 3, 4, ..] | [b'P', b'K', 5, 6, ..] => Format::Zip,
            [0x1f, 0x8b, 0x08, ..] => Format::Gzip,
            [0xfd, b'7', b'z', b'X', b'Z', 0, ..] => Format::Xz,
            // The second is a frame to skip, with which `pzstd` begins.
            [0x28, 0xb5, 0x2f, 0xfd, ..] | [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..] => Format::Zstd,
            [b'B', b'Z', b'h', b'1'..=b'9', 0x31, 0x41, 0x59, ..] | [b'B', b'Z', b'h', _, 0x17, 0x72, ..] => {
                Format::Bzip2
            }
            _ if matches!(head.get(257..265), Some(b"ustar\x0000" | b"ustar  \0")) => Format::Tar,
            _ => return None,
        })
    }

    pub fn name(self) -> &'static str {
        match self {
            Format::Zip => "zip",
            Format::Tar => "tar",
            Format::Gzip => "gzip",
            Format::Xz => "xz",
            Format::Zstd => "zstd",
            Format::Bzip2 => "bzip2",
        }
    }

    /// `None` for an archive, and for a format that this build lacks.
    pub fn decompress<'a>(self, packed: impl BufRead + 'a) -> Option<Box<dyn Read + 'a>> {
        match self {
            Format::Gzip => Some(Box::new(flate2::bufread::MultiGzDecoder::new(packed))),
            // `xz -9` needs 65 MiB.
            #[cfg(feature = "all-formats")]
            Format::Xz => Some(Box::new(lzma_rust2::XzReader::new_mem_limit(packed, true, 256 * 1024))),
            #[cfg(feature = "all-formats")]
            Format::Zstd => Some(Box::new(zstd::Frames::new(packed))),
            #[cfg(feature = "all-formats")]
            Format::Bzip2 => Some(Box::new(bzip2::bufread::MultiBzDecoder::new(packed))),
            _ => None,
        }
    }
}

#[cfg(feature = "all-formats")]
mod zstd {
    use std::io::{self, BufRead, Read};

    use ruzstd::decoding::{
        BlockDecodingStrategy, FrameDecoder,
        errors::{FrameDecoderError, ReadFrameHeaderError},
    };

    /// A file can have many frames, and `ruzstd`'s own reader ends with the first.
    pub struct Frames<R> {
        packed: R,
        frame: FrameDecoder,
    }

    impl<R> Frames<R> {
        pub fn new(packed: R) -> Self {
            Frames { packed, frame: FrameDecoder::new() }
        }
    }

    impl<R: BufRead> Read for Frames<R> {
        fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
            while self.frame.can_collect() == 0 {
                if !self.frame.is_finished() {
                    let one = BlockDecodingStrategy::UptoBlocks(1);
                    self.frame.decode_blocks(&mut self.packed, one).map_err(io::Error::other)?;
                } else if self.packed.fill_buf()?.is_empty() {
                    return Ok(0);
                } else {
                    match self.frame.reset(&mut self.packed) {
                        Err(FrameDecoderError::ReadFrameHeaderError(ReadFrameHeaderError::SkipFrame {
                            length,
                            ..
                        })) => drop(io::copy(&mut (&mut self.packed).take(length.into()), &mut io::sink())?),
                        other => other.map_err(io::Error::other)?,
                    }
                }
            }
            self.frame.read(buffer)
        }
    }
}
