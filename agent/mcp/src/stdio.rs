//! One message a line. The SDK's own transport drops a line that is not JSON in silence, and its sender waits for ever.

use std::io::{self, BufRead, Write};

use rmcp::{
    RoleServer,
    model::{ClientJsonRpcMessage, ErrorCode, ServerJsonRpcMessage},
    transport::Transport,
};
use serde_json::{Value, json};
use tokio::sync::mpsc;

pub struct Stdio(mpsc::Receiver<ClientJsonRpcMessage>);

impl Stdio {
    pub fn start() -> Stdio {
        let (sender, receiver) = mpsc::channel(1);
        std::thread::spawn(move || {
            let lines = io::stdin().lock().split(b'\n').map_while(Result::ok);
            lines.filter_map(|line| read(&line)).try_for_each(|message| sender.blocking_send(message).ok())
        });
        Stdio(receiver)
    }
}

/// Answers a line that is no message with an error.
fn read(line: &[u8]) -> Option<ClientJsonRpcMessage> {
    let line = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(line).trim_ascii();
    let refuse = |id: Option<&Value>, code: ErrorCode, why: String| {
        let _ = write(&json!({ "jsonrpc": "2.0", "id": id, "error": { "code": code, "message": why } }).to_string());
        None
    };
    let value: Value = match serde_json::from_slice(line) {
        Ok(value) => value,
        Err(_) if line.is_empty() => return None,
        Err(error) => return refuse(None, ErrorCode::PARSE_ERROR, format!("the line is not JSON: {error}")),
    };
    let id = value.get("id").filter(|id| id.is_string() || id.is_number()).cloned();
    // This server asks nothing, so an answer is stray. To refuse it could start an exchange of errors without end.
    if value.get("result").or(value.get("error")).is_some() {
        return None;
    }
    let is_notification = value.get("id").is_none() && value["method"].is_string();
    match serde_json::from_value(value) {
        Ok(message @ ClientJsonRpcMessage::Request(_)) => Some(message),
        parsed if is_notification => parsed.ok(),
        _ => refuse(id.as_ref(), ErrorCode::INVALID_REQUEST, "the line is not a JSON-RPC request".to_owned()),
    }
}

fn write(line: &str) -> io::Result<()> {
    let mut stdout = io::stdout().lock();
    writeln!(stdout, "{line}").and_then(|()| stdout.flush())
}

impl Transport<RoleServer> for Stdio {
    type Error = io::Error;

    fn send(&mut self, message: ServerJsonRpcMessage) -> impl Future<Output = io::Result<()>> + Send + 'static {
        std::future::ready(serde_json::to_string(&message).map_err(io::Error::other).and_then(|line| write(&line)))
    }

    async fn receive(&mut self) -> Option<ClientJsonRpcMessage> {
        self.0.recv().await
    }

    async fn close(&mut self) -> io::Result<()> {
        Ok(())
    }
}
