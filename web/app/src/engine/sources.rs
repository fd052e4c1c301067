//! The logs that were read, and the excerpts of them that are listed beside a diagnosis and shared.

use std::io::Read;

use gputriage_analyzer::{
    Diagnosis,
    share::{Excerpt, ExcerptReader},
};

use super::{
    Input, packed,
    stream::{Stop, stream},
};
use crate::report::{Listing, Marks, Row};

/// Of an archive or a folder with more logs than this, only those that the diagnosis rests on are listed.
const MOST_MEMBERS: usize = 16;

/// An input, and the logs that it held.
pub struct Source {
    pub input: Input,
    form: Form,
    logs: Vec<Log>,
}

/// Where a source's logs are read again from.
pub enum Form {
    /// The input is the one log.
    Plain,
    Packed,
    /// The text of each of a thread's posts.
    Posts(Vec<String>),
}

struct Log {
    name: String,
    excerpt: Option<Excerpt>,
}

impl Source {
    pub fn new(input: &Input, form: Form, names: Vec<String>) -> Source {
        Source { input: input.clone(), form, logs: names.into_iter().map(|name| Log { name, excerpt: None }).collect() }
    }

    pub fn excerpts(&self) -> impl Iterator<Item = (&str, &Excerpt)> {
        self.logs.iter().filter_map(|log| Some((log.name.as_str(), log.excerpt.as_ref()?)))
    }

    /// `None` if the person has removed the input meanwhile.
    pub async fn list(&mut self, diagnosis: &Diagnosis) -> Option<Vec<Listing>> {
        let lists_all = !matches!(self.form, Form::Packed) || self.logs.len() <= MOST_MEMBERS;
        let mut readers = Vec::new();
        for (index, Log { name, excerpt }) in self.logs.iter().enumerate() {
            let wanted = Marks::new(diagnosis, name).lines();
            let matters = || !wanted.is_empty() || diagnosis.facts.iter().any(|it| it.input.as_ref() == Some(name));
            if (lists_all || matters()) && !excerpt.as_ref().is_some_and(|it| it.covers(&wanted)) {
                readers.push((index, ExcerptReader::new(wanted)));
            }
        }
        if !readers.is_empty() {
            self.read_again(&mut readers).await?;
        }
        readers.into_iter().for_each(|(index, reader)| self.logs[index].excerpt = Some(reader.finish()));

        let listing = |(name, excerpt)| Listing::new(name, excerpt, &Marks::new(diagnosis, name));
        let mut listings: Vec<Listing> = self.excerpts().map(listing).collect();
        if let unlisted @ 1.. = self.logs.len() - listings.len() {
            let name = format!("{unlisted} other logs in {}", self.input.name);
            listings.push(Listing { name, rows: vec![Row::Gap(None)] });
        }
        listings.retain(|listing| !listing.rows.is_empty());
        Some(listings)
    }

    /// Feeds each reader the log with its index.
    async fn read_again(&self, readers: &mut [(usize, ExcerptReader)]) -> Option<()> {
        match &self.form {
            Form::Posts(texts) => {
                for (index, reader) in readers {
                    reader.feed(texts[*index].as_bytes());
                }
            }
            Form::Plain => {
                if let Err(Stop::Withdrawn) = stream(&self.input, false, &mut |chunk| readers[0].1.feed(chunk)).await {
                    return None;
                }
            }
            Form::Packed => {
                let names: Vec<&str> = readers.iter().map(|(index, _)| self.logs[*index].name.as_str()).collect();
                let mut buffer = vec![0; 256 * 1024];
                let mut feed = |name: &str, log: &mut dyn Read| {
                    let Some(place) = names.iter().position(|it| *it == name) else { return };
                    while log.read(&mut buffer).is_ok_and(|read| read > 0 && readers[place].1.feed(&buffer[..read])) {}
                };
                // A zip file in a folder has members of its own.
                let is_wanted = |path: &str| names.iter().any(|name| name.starts_with(path));
                packed::each_log(&self.input, is_wanted, false, &mut feed).await?;
            }
        }
        Some(())
    }
}
