//! Copies the letters out of raw bytes: those that marks are made of or, with `SHAPE`, those that a line's shape is.

/// The bytes that are taken at a time.
pub const CELL: usize = 64;
/// The room that a cell's letters are given. A `u8` cannot point outside it, which spares the bounds checks.
pub const ROOM: usize = 256 + 8;

/// Whether a byte counts when raw text is searched for marks. `m` and `k` end the escape sequences of colours.
pub const fn is_mark_letter(byte: u8) -> bool {
    byte.is_ascii_alphabetic() && !matches!(byte.to_ascii_lowercase(), b'm' | b'k')
}

/// The first six letters are digits too. Line ends are kept, and the first byte of each character from Chinese on, which
/// leaves out those that draw bars.
#[cfg(not(target_feature = "simd128"))]
const fn is_shape_letter(byte: u8) -> bool {
    matches!(byte.to_ascii_lowercase(), b'g'..=b'z' | b'\n' | b'\r' | FIRST_WIDE..)
}

const FIRST_WIDE: u8 = 0xe3;
/// Every byte that is copied gets this bit, which lowers a letter's case.
const LOWER: u8 = 0x20;
pub const LF: u8 = b'\n' | LOWER;
pub const CR: u8 = b'\r' | LOWER;

/// Writes the letters to `letters`, notes in `cells` where each cell's begin, and returns how many there are.
pub fn extract<const SHAPE: bool>(bytes: &[u8], letters: &mut [u8], cells: &mut Vec<u32>) -> usize {
    #[cfg(target_arch = "x86_64")]
    if is_x86_feature_detected!("avx2") && is_x86_feature_detected!("popcnt") {
        // SAFETY: the processor has the features that the function is compiled for.
        return unsafe { avx2::extract::<SHAPE>(bytes, letters, cells) };
    }
    #[cfg(target_feature = "simd128")]
    let copy = simd128::<SHAPE>;
    #[cfg(not(target_feature = "simd128"))]
    let copy = one_by_one::<SHAPE>;
    by_cell(bytes, letters, cells, copy)
}

#[inline(always)]
fn by_cell(
    bytes: &[u8],
    letters: &mut [u8],
    cells: &mut Vec<u32>,
    copy: impl Fn(&[u8; CELL], &mut [u8; ROOM]) -> u8,
) -> usize {
    let (whole, rest) = bytes.as_chunks::<CELL>();
    let (mut last, mut length) = ([0; CELL], 0);
    last[..rest.len()].copy_from_slice(rest);
    cells.resize(whole.len() + 1, 0);
    for (index, before) in cells.iter_mut().enumerate() {
        let cell = whole.get(index).unwrap_or(&last);
        *before = length as u32;
        length += letters[length..].first_chunk_mut().map_or(0, |room| usize::from(copy(cell, room)));
    }
    length
}

#[cfg(not(target_feature = "simd128"))]
fn one_by_one<const SHAPE: bool>(cell: &[u8; CELL], room: &mut [u8; ROOM]) -> u8 {
    cell.iter().fold(0_u8, |count, byte| {
        room[usize::from(count)] = byte | LOWER;
        count.wrapping_add(u8::from(if SHAPE { is_shape_letter(*byte) } else { is_mark_letter(*byte) }))
    })
}

/// For each set of eight bytes, given as a mask, their positions.
#[cfg(any(target_arch = "x86_64", target_feature = "simd128"))]
const SHUFFLES: [i64; 256] = {
    let mut table = [0; 256];
    let mut mask = 1_usize;
    while mask < 256 {
        table[mask] = table[mask & (mask - 1)] << 8 | mask.trailing_zeros() as i64;
        mask += 1;
    }
    table
};

/// Moves such positions to the second eight of sixteen bytes.
#[cfg(any(target_arch = "x86_64", target_feature = "simd128"))]
const SECOND: i64 = 0x0808_0808_0808_0808;

#[cfg(target_feature = "simd128")]
fn simd128<const SHAPE: bool>(cell: &[u8; CELL], room: &mut [u8; ROOM]) -> u8 {
    use std::arch::wasm32::*;
    let mut count = 0_u8;
    for [first, second] in cell.as_chunks::<8>().0.as_chunks::<2>().0 {
        let bytes = i64x2(i64::from_le_bytes(*first), i64::from_le_bytes(*second));
        let lower = v128_or(bytes, u8x16_splat(LOWER));
        let from = |first: u8| u8x16_le(u8x16_sub(lower, u8x16_splat(first)), u8x16_splat(b'z' - first));
        let either = |of, a: u8, b: u8| v128_or(u8x16_eq(of, u8x16_splat(a)), u8x16_eq(of, u8x16_splat(b)));
        let kept = if SHAPE {
            v128_or(v128_or(from(b'g'), either(bytes, b'\n', b'\r')), u8x16_ge(bytes, u8x16_splat(FIRST_WIDE)))
        } else {
            v128_andnot(from(b'a'), either(lower, b'm', b'k'))
        };
        let [low, high] = u8x16_bitmask(kept).to_le_bytes();
        let packed = u8x16_swizzle(lower, i64x2(SHUFFLES[usize::from(low)], SHUFFLES[usize::from(high)] | SECOND));
        let mut put = |half: i64, mask: u8| {
            if let Some(place) = room[usize::from(count)..].first_chunk_mut() {
                *place = half.to_le_bytes();
            }
            count = count.wrapping_add(mask.count_ones() as u8);
        };
        put(i64x2_extract_lane::<0>(packed), low);
        put(i64x2_extract_lane::<1>(packed), high);
    }
    count
}

#[cfg(target_arch = "x86_64")]
mod avx2 {
    use std::arch::x86_64::*;

    use super::{FIRST_WIDE, LOWER, SECOND, SHUFFLES};

    #[target_feature(enable = "avx2,popcnt")]
    pub fn extract<const SHAPE: bool>(bytes: &[u8], letters: &mut [u8], cells: &mut Vec<u32>) -> usize {
        super::by_cell(bytes, letters, cells, |cell, room| {
            let mut count = 0_u8;
            for words in cell.as_chunks::<8>().0.as_chunks::<4>().0 {
                let vector = |[a, b, c, d]: [i64; 4]| _mm256_setr_epi64x(a, b, c, d);
                let all = |byte: u8| _mm256_set1_epi8(byte as i8);
                let bytes = vector(words.map(i64::from_le_bytes));
                let lower = _mm256_or_si256(bytes, all(LOWER));
                let from = |first: u8| {
                    _mm256_and_si256(_mm256_cmpgt_epi8(lower, all(first - 1)), _mm256_cmpgt_epi8(all(b'z' + 1), lower))
                };
                let either = |of, a, b| _mm256_or_si256(_mm256_cmpeq_epi8(of, all(a)), _mm256_cmpeq_epi8(of, all(b)));
                let kept = if SHAPE {
                    let wide = _mm256_cmpeq_epi8(_mm256_max_epu8(bytes, all(FIRST_WIDE)), bytes);
                    _mm256_or_si256(_mm256_or_si256(from(b'g'), either(bytes, b'\n', b'\r')), wide)
                } else {
                    _mm256_andnot_si256(either(lower, b'm', b'k'), from(b'a'))
                };
                let masks = _mm256_movemask_epi8(kept).to_le_bytes();
                let positions = vector(masks.map(|mask| SHUFFLES[usize::from(mask)]));
                let packed = _mm256_shuffle_epi8(lower, _mm256_or_si256(positions, vector([0, SECOND, 0, SECOND])));
                let packed = [
                    _mm256_extract_epi64::<0>(packed),
                    _mm256_extract_epi64::<1>(packed),
                    _mm256_extract_epi64::<2>(packed),
                    _mm256_extract_epi64::<3>(packed),
                ];
                for (letters, mask) in packed.into_iter().zip(masks) {
                    room[usize::from(count)..][..8].copy_from_slice(&letters.to_le_bytes());
                    count = count.wrapping_add(mask.count_ones() as u8);
                }
            }
            count
        })
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn assert_copies<const SHAPE: bool>(bytes: &[u8], counts: fn(u8) -> bool) {
        let expected: Vec<u8> = bytes.iter().filter(|byte| counts(**byte)).map(|byte| byte | LOWER).collect();
        let mut letters = [0; 400 + ROOM];
        let length = extract::<SHAPE>(bytes, &mut letters, &mut Vec::new());
        assert_eq!(letters[..length], expected);
        let length = by_cell(bytes, &mut letters, &mut Vec::new(), one_by_one::<SHAPE>);
        assert_eq!(letters[..length], expected);
    }

    proptest! {
        #![proptest_config(crate::seeded(200))]
        #[test]
        fn both_ways_copy_exactly_the_letters(bytes in prop::collection::vec(any::<u8>(), 0..400)) {
            assert_copies::<false>(&bytes, is_mark_letter);
            assert_copies::<true>(&bytes, is_shape_letter);
        }
    }
}
