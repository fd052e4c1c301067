//! Tells a flight recorder's dump, which is no text and yet worth reading, by its head.

/// Within so many bytes it has one of its keys.
pub const RECORDING_HEAD: usize = 16 * 1024;
const KEYS: [&str; 4] = ["pg_config", "pg_status", "collective_seq_id", "profiling_name"];

/// It is a pickle or JSON.
pub fn is_recording(head: &[u8]) -> bool {
    let head = &head[..head.len().min(RECORDING_HEAD)];
    matches!(head.first(), Some(0x80 | b'{'))
        && KEYS.iter().any(|key| memchr::memmem::find(head, key.as_bytes()).is_some())
}
