//! Finds that a log which kept a steady pace fell silent long before the job was stopped.

use std::collections::VecDeque;

use gputriage_model::Value;

use super::capture;
use crate::{
    facts::{Observation, Origin, Quote, Strength},
    scan::{Block, Hit},
};

const SHAPE: &[u8] = b"0000-00-00 00:00:00";
/// How far into a line its time may start.
const REACH: usize = 80;
const MOST_TIMES: usize = 256;
/// What is printed this near to the stop is an answer to it.
const LAST_WORDS_SECONDS: i64 = 120;
/// The pace is that of so many times, and the silence has to be so many times longer than any pause among them.
const PACE: usize = 5;
const SILENCE: i64 = 10;
const SHORTEST_SILENCE_SECONDS: i64 = 600;
/// More lines than this without a time show that the job went on printing.
const MOST_UNTIMED: u64 = 5;
/// Time zones differ by multiples of this, and a logger's need not be the scheduler's.
const ZONE_SECONDS: i64 = 1800;

#[derive(Default)]
pub struct Clock {
    lines: u64,
    times: VecDeque<Time>,
    stop: Option<(i64, Quote)>,
}

struct Time {
    seconds: i64,
    first_line: u64,
    last_line: u64,
}

impl Clock {
    pub fn see(&mut self, line: &str) {
        self.lines += 1;
        let Some(seconds) = seconds(line) else { return };
        match self.times.back_mut() {
            Some(last) if last.seconds == seconds => last.last_line = self.lines,
            _ => self.times.push_back(Time { seconds, first_line: self.lines, last_line: self.lines }),
        }
        if self.times.len() > MOST_TIMES {
            self.times.pop_front();
        }
    }

    pub fn read(&mut self, block: &Block, hit: &Hit) {
        if let Some(stop) = capture(hit, "stopped_at").and_then(seconds) {
            self.stop = Some((stop, block.quote(hit.span.clone())));
        }
    }

    pub fn silence(mut self) -> Option<(String, Observation)> {
        let ((stop, quote), times) = (self.stop?, self.times.make_contiguous());
        let end = times.iter().position(|time| time.seconds >= stop - LAST_WORDS_SECONDS)?;
        let before = &times[end.checked_sub(PACE)?..end];
        let pause = before.windows(2).map(|pair| (pair[1].seconds - pair[0].seconds).abs()).max()?;
        let (last, silence) = (before.last()?, stop - before.last()?.seconds);
        let is_another_zone = silence % ZONE_SECONDS <= (2 * pause).max(LAST_WORDS_SECONDS);
        let is_silent = times[end].first_line - last.last_line <= MOST_UNTIMED && !is_another_zone;
        let minutes = Observation::new(Value::Number(silence / 60), Strength::Firm, Origin::Log(quote));
        (is_silent && silence >= (SILENCE * pause).max(SHORTEST_SILENCE_SECONDS))
            .then(|| ("hang.silent_minutes".to_owned(), minutes))
    }
}

/// The first date and time near the start of a line, counted from some day long ago.
fn seconds(line: &str) -> Option<i64> {
    let fits = |(byte, shape): (&u8, &u8)| match shape {
        b'0' => byte.is_ascii_digit(),
        b' ' => b" T".contains(byte),
        b'-' => b"-/".contains(byte),
        _ => byte == shape,
    };
    let bytes = &line.as_bytes()[..line.len().min(REACH + SHAPE.len())];
    let mut candidates = memchr::memchr_iter(b':', bytes).filter_map(|at| bytes.get(at.checked_sub(13)?..at + 6));
    let time = candidates.find(|text| text.iter().zip(SHAPE).all(fits))?;
    let number =
        |from: usize, to: usize| time[from..to].iter().fold(0, |sum, digit| sum * 10 + i64::from(digit - b'0'));
    // With March as the first month, the leap day is the year's last.
    let (year, month) = (number(0, 4) - i64::from(number(5, 7) < 3), (number(5, 7) + 9) % 12);
    let days = year * 365 + year / 4 + (153 * month + 2) / 5 + number(8, 10);
    Some(((days * 24 + number(11, 13)) * 60 + number(14, 16)) * 60 + number(17, 19))
}
