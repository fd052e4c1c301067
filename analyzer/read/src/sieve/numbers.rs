//! Tells whether a line that was seen before has a number that was not: another rank, node or code.

/// Numbers further on in a line are not looked at.
const MOST_PLACES: usize = 48;
/// A place with more values than this holds a time or a measurement, unless they are plain, as ranks and nodes are.
const FEW: usize = 16;
const MOST_PLAIN: usize = 4096;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Novelty {
    None,
    /// A new value at a place that has had many.
    AmongMany,
    AmongFew,
}

/// For each word with a digit, in the lines of one shape, the sorted hashes of its values so far.
#[derive(Default)]
pub struct Numbers(Vec<Vec<u32>>);

impl Numbers {
    /// Only with `counts_many` does it remember more than a few values of a place.
    pub fn see(&mut self, line: &[u8], counts_many: bool) -> Novelty {
        let (mut novelty, mut place) = (Novelty::None, 0);
        let is_in_word = |byte: &u8| byte.is_ascii_alphanumeric() || b".:-".contains(byte);
        for word in line.split(|byte| !is_in_word(byte)).filter(|word| word.iter().any(u8::is_ascii_digit)) {
            if place == self.0.len() {
                if place == MOST_PLACES {
                    break;
                }
                self.0.push(Vec::new());
            }
            let values = &mut self.0[place];
            place += 1;
            if values.len() >= FEW && !(counts_many && values.len() < MOST_PLAIN && is_plain(word)) {
                continue;
            }
            let hash =
                word.iter().fold(0x811c_9dc5_u32, |hash, byte| (hash ^ u32::from(*byte)).wrapping_mul(0x0100_0193));
            if let Err(at) = values.binary_search(&hash) {
                novelty = novelty.max(if values.len() < FEW { Novelty::AmongFew } else { Novelty::AmongMany });
                values.insert(at, hash);
            }
        }
        novelty
    }
}

/// A name, or a small whole number.
fn is_plain(word: &[u8]) -> bool {
    let digits = word.iter().take_while(|byte| byte.is_ascii_digit()).count();
    digits == 0 || (digits <= 5 && word.len() <= digits + 1)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_new_code_or_rank_is_told_from_a_new_time() {
        let mut numbers = Numbers::default();
        let mut see = |rank, time, code| numbers.see(format!("[rank{rank}] {time}.5 Xid {code},").as_bytes(), true);
        (0..100).for_each(|at| assert!(see(at, at, 13) > Novelty::None));
        assert!(see(7, 900, 13) == Novelty::None);
        assert!(see(700, 901, 13) == Novelty::AmongMany);
        assert!(see(7, 902, 48) == Novelty::AmongFew);
    }
}
