//! What was not read, or not to its end, and the notes that say so.

/// A note names this many files.
const MOST_NAMED: usize = 5;

/// What unpacking did not hand on.
#[derive(Debug, Default)]
pub struct LeftOut {
    /// The members that are not text.
    pub not_text: Vec<String>,
    /// The other inputs and members, each once.
    pub troubles: Vec<(String, Trouble)>,
}

/// Why a file was not read whole.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Trouble {
    /// It is cut short or corrupt, in the format of this name.
    Damaged(&'static str),
    /// It expands beyond the limit.
    TooLarge,
    /// It is packed again and again.
    Nested,
    /// It is encrypted, or packed in a way that this build lacks.
    Unsupported,
    /// The system gave this error.
    Unreadable(String),
}

impl LeftOut {
    /// Adds what was left out of a later input.
    pub fn append(&mut self, mut other: LeftOut) {
        self.not_text.append(&mut other.not_text);
        self.troubles.append(&mut other.troubles);
    }

    /// A few sentences that account for all of it.
    pub fn notes(&self) -> Vec<String> {
        let mut notes: Vec<_> = self.troubles.iter().take(MOST_NAMED).map(|(name, why)| why.note(name)).collect();
        let all = self.troubles.len();
        notes.extend((all > MOST_NAMED).then(|| format!("In all, {all} files were not read whole.")));
        let named = self.not_text[..self.not_text.len().min(MOST_NAMED)].join(", ");
        notes.extend(match self.not_text.len() {
            0 => None,
            1 => Some(format!("{named} is not text, and was passed over.")),
            all @ 2..=MOST_NAMED => Some(format!("{all} files are not text, and were passed over: {named}.")),
            all => Some(format!("{all} files are not text, and were passed over; the first are {named}.")),
        });
        notes.into_iter().map(|note| note.replace(char::is_control, " ")).collect()
    }
}

impl Trouble {
    fn note(&self, name: &str) -> String {
        match self {
            Trouble::Damaged(format) => {
                format!("{name} is a damaged or unfinished {format} file; it was read only as far as it is sound.")
            }
            Trouble::TooLarge => {
                format!("{name} expands beyond the limit; only its start was read. Unpack it to have it all read.")
            }
            Trouble::Nested => format!("{name} is an archive inside an archive, and was not read. Unpack it first."),
            Trouble::Unsupported => {
                format!("{name} is encrypted, or packed in a way that cannot be read here. Unpack it first.")
            }
            Trouble::Unreadable(error) => format!("{name} cannot be read: {error}."),
        }
    }
}
