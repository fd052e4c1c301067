//! Drives a headless Chromium or Firefox that can reach nothing but loopback. Whatever looks at the page waits for it.

#![allow(dead_code)]

use std::{
    env, fs,
    io::{self, BufRead, BufReader},
    path::{Path, PathBuf},
    process::{Child, Command, Stdio},
    thread,
    time::{Duration, Instant},
};

use fantoccini::{
    Client, ClientBuilder, Locator,
    actions::{InputSource, KeyAction, KeyActions},
    key::Key,
};
use hyper_util::client::legacy::connect::HttpConnector;
use serde_json::{Value, json};
use tempfile::TempDir;
use tokio::runtime::Runtime;

use crate::harness::{self, PATIENCE};

const INSTALL: &str = "Run scripts/install-test-tools.sh, or set CHROMIUM, CHROMEDRIVER, FIREFOX and GECKODRIVER.";
/// Where that script puts geckodriver, which Debian lacks.
const FETCHED: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/target/geckodriver/bin");
/// A name for loopback that the browser does not take for a secure origin.
pub const LAB_HOST: &str = "lab.test";

pub struct Browser {
    runtime: Runtime,
    client: Client,
    /// The address of chromedriver's own commands.
    chromium: Option<String>,
    pub folder: TempDir,
    _driver: Driver,
}

struct Driver(Child);

fn program(setting: &str, names: &[&str]) -> PathBuf {
    let folders: Vec<PathBuf> =
        env::split_paths(&env::var_os("PATH").unwrap_or_default()).chain([FETCHED.into()]).collect();
    let on_path = || names.iter().flat_map(|name| folders.iter().map(move |it| it.join(name))).find(|it| it.is_file());
    let found = env::var_os(setting).map(PathBuf::from).or_else(on_path);
    found.filter(|path| path.is_file()).unwrap_or_else(|| panic!("{} was not found. {INSTALL}", names[0]))
}

impl Browser {
    pub fn open(url: &str) -> Browser {
        let chromium = program("CHROMIUM", &["chromium", "chromium-browser", "google-chrome"]);
        let flags = "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking \
                     --disable-component-update --disable-sync --no-proxy-server --window-size=1400,1000";
        let mut flags: Vec<String> = flags.split_whitespace().map(str::to_owned).collect();
        flags.push(format!("--host-resolver-rules=MAP {LAB_HOST} 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"));
        let is_root = Command::new("id").arg("-u").output().is_ok_and(|output| output.stdout == b"0\n");
        flags.extend(is_root.then(|| "--no-sandbox".to_owned()));
        let capabilities = json!({
            "goog:chromeOptions": { "binary": chromium, "args": flags },
            "goog:loggingPrefs": { "browser": "ALL", "performance": "ALL" },
            "timeouts": { "script": 600_000 },
        });
        Browser::start(&program("CHROMEDRIVER", &["chromedriver"]), "successfully on port ", &capabilities, url)
    }

    /// Nothing that needs [`Browser::devtools`] works in it.
    pub fn open_firefox(url: &str) -> Browser {
        let preferences = json!({
            "network.dns.disabled": true,
            "network.proxy.type": 0,
            "dom.events.testing.asyncClipboard": true,
        });
        let binary = program("FIREFOX", &["firefox-esr", "firefox"]);
        let flags = ["--headless", "--width=1400", "--height=1000"];
        let capabilities = json!({ "moz:firefoxOptions": { "binary": binary, "args": flags, "prefs": preferences } });
        Browser::start(&program("GECKODRIVER", &["geckodriver"]), "Listening on 127.0.0.1:", &capabilities, url)
    }

    /// The driver prints its port after the words of `announcement`.
    fn start(driver: &Path, announcement: &str, capabilities: &Value, url: &str) -> Browser {
        let folder = TempDir::new().unwrap();
        let mut command = Command::new(driver);
        command.arg("--port=0").env("TMPDIR", folder.path()).env("HOME", folder.path());
        let mut driver = Driver(command.stdout(Stdio::piped()).spawn().unwrap());
        let mut output = BufReader::new(driver.0.stdout.take().unwrap());
        let port = (&mut output).lines().find_map(|line| Some(line.ok()?.split_once(announcement)?.1.to_owned()));
        let address = format!("http://127.0.0.1:{}", port.expect("the driver starts").trim_end_matches('.'));
        thread::spawn(move || io::copy(&mut output, &mut io::sink()));

        let runtime = Runtime::new().unwrap();
        let mut builder = ClientBuilder::new(HttpConnector::new());
        let client =
            runtime.block_on(builder.capabilities(capabilities.as_object().unwrap().clone()).connect(&address));
        let client = client.unwrap_or_else(|error| panic!("The browser did not start: {error}. {INSTALL}"));
        let session = format!("{address}/session/{}", runtime.block_on(client.session_id()).unwrap().unwrap());
        let chromium = capabilities.get("goog:chromeOptions").map(|_| session);
        let browser = Browser { runtime, client, chromium, folder, _driver: driver };
        browser.go(url);
        browser
    }

    pub fn go(&self, url: &str) {
        self.visit(url);
        self.wait_for("nav");
    }

    /// Without waiting for the page to start.
    pub fn visit(&self, url: &str) {
        self.runtime.block_on(self.client.goto(url)).unwrap();
    }

    pub fn reload(&self) {
        self.runtime.block_on(self.client.refresh()).unwrap();
        self.wait_for("nav");
    }

    /// Runs the body of a function, in which `a` is the argument, and waits if it returns a promise.
    pub fn run(&self, script: &str, argument: impl Into<Value>) -> Value {
        let script = format!("const a = arguments[0]; {script}");
        self.runtime.block_on(self.client.execute(&script, vec![argument.into()])).unwrap()
    }

    /// One of chromedriver's own commands.
    fn extension(&self, path: &str, body: &Value) -> Value {
        let session = self.chromium.as_ref().expect("the browser is Chromium");
        let request = harness::client().build().unwrap().post(format!("{session}/{path}"));
        let mut reply = harness::send(request.body(body.to_string()));
        assert_eq!(reply.status, 200, "{}", reply.json);
        reply.json["value"].take()
    }

    pub fn devtools(&self, command: &str, parameters: Value) -> Value {
        self.extension("goog/cdp/execute", &json!({ "cmd": command, "params": parameters }))
    }

    pub fn emulate(&self, scheme: &str, width: u32, height: u32) {
        self.devtools(
            "Emulation.setEmulatedMedia",
            json!({ "features": [{ "name": "prefers-color-scheme", "value": scheme }] }),
        );
        let screen = json!({ "width": width, "height": height, "deviceScaleFactor": 1, "mobile": false });
        self.devtools("Emulation.setDeviceMetricsOverride", screen);
    }

    /// The URLs that the page has asked for since the last call.
    pub fn requests(&self) -> Vec<String> {
        let entries = self.extension("se/log", &json!({ "type": "performance" }));
        let url = |entry: &Value| {
            let event: Value = serde_json::from_str(entry["message"].as_str()?).ok()?;
            Some(event["message"]["params"]["request"]["url"].as_str()?.to_owned())
                .filter(|url| url.starts_with("http"))
        };
        entries.as_array().unwrap().iter().filter_map(url).collect()
    }

    pub fn console(&self) -> Value {
        self.chromium.as_ref().map_or(Value::Null, |_| self.extension("se/log", &json!({ "type": "browser" })))
    }

    /// The text of each element that matches, now.
    pub fn texts(&self, selector: &str) -> Vec<String> {
        let texts = self.run(
            "return [...document.querySelectorAll(a)].map(it => it.matches('textarea') ? it.value : it.textContent)",
            selector,
        );
        serde_json::from_value(texts).unwrap()
    }

    #[track_caller]
    fn wait<T>(&self, what: &str, mut look: impl FnMut() -> Option<T>) -> T {
        let start = Instant::now();
        loop {
            if let Some(found) = look() {
                return found;
            }
            assert!(start.elapsed() < PATIENCE, "never saw {what} in {:?}\n{}", self.texts("main"), self.console());
            thread::sleep(Duration::from_millis(50));
        }
    }

    /// The text of the first match.
    #[track_caller]
    pub fn wait_for(&self, selector: &str) -> String {
        self.wait_for_text(selector, "")
    }

    #[track_caller]
    pub fn wait_for_text(&self, selector: &str, words: &str) -> String {
        self.wait(&format!("{selector} with {words:?}"), || {
            self.texts(selector).into_iter().find(|it| it.contains(words))
        })
    }

    #[track_caller]
    pub fn wait_for_none(&self, selector: &str) {
        self.wait(&format!("the end of {selector}"), || self.texts(selector).is_empty().then_some(()));
    }

    /// Waits until this is the answer.
    #[track_caller]
    pub fn wait_for_lead(&self, cause: &str, confidence: &str) -> String {
        self.wait_for(&format!("article[data-cause='{cause}'][data-confidence={confidence}]"))
    }

    #[track_caller]
    pub fn click(&self, selector: &str) {
        let enabled = format!("{selector}:not(:disabled)");
        let click = async || self.client.find(Locator::Css(&enabled)).await?.click().await;
        self.wait(&format!("{selector} take a click"), || self.runtime.block_on(click()).ok());
    }

    /// To the element that has the focus.
    pub fn press(&self, keys: &str) {
        let strokes = keys.chars().flat_map(|value| [KeyAction::Down { value }, KeyAction::Up { value }]);
        let actions = strokes.fold(KeyActions::new("keyboard".to_owned()), KeyActions::then);
        self.runtime.block_on(self.client.perform_actions(actions)).unwrap();
    }

    #[track_caller]
    pub fn type_into(&self, selector: &str, keys: &str) {
        self.wait_for(selector);
        self.runtime.block_on(async { self.client.find(Locator::Css(selector)).await?.send_keys(keys).await }).unwrap();
    }

    /// Firefox has a preference for it.
    fn allow_clipboard(&self) {
        if self.chromium.is_some() {
            let permissions = ["clipboardReadWrite", "clipboardSanitizedWrite"];
            self.devtools("Browser.grantPermissions", json!({ "permissions": permissions }));
        }
    }

    /// Through the clipboard, over whatever the first text box holds.
    pub fn paste(&self, text: &str) {
        self.wait_for("textarea");
        self.allow_clipboard();
        self.run("document.querySelector('textarea').focus(); document.activeElement.select(); return navigator.clipboard.writeText(a)", text);
        self.type_into("textarea", &format!("{}v", &*Key::Control));
    }

    pub fn clipboard(&self) -> String {
        self.allow_clipboard();
        self.run("return navigator.clipboard.readText()", ()).as_str().unwrap().to_owned()
    }

    /// Clicks a button that copies, and gives what it copied.
    #[track_caller]
    pub fn copy(&self, selector: &str) -> String {
        self.click(selector);
        self.wait_for_text(selector, "Copied");
        self.clipboard()
    }

    pub fn pick(&self, paths: &[&Path]) {
        self.type_into(
            "input[type=file]",
            &paths.iter().map(|path| path.to_str().unwrap()).collect::<Vec<_>>().join("\n"),
        );
    }

    /// Drops files and folders on the page.
    pub fn drop_files(&self, paths: &[PathBuf]) {
        for step in ["dragEnter", "dragOver", "drop"] {
            let data = json!({ "items": [], "files": paths, "dragOperationsMask": 1 });
            self.devtools("Input.dispatchDragEvent", json!({ "type": step, "x": 30, "y": 200, "data": data }));
        }
    }

    pub fn write(&self, name: &str, bytes: impl AsRef<[u8]>) -> PathBuf {
        let path = self.folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).and_then(|()| fs::write(&path, bytes)).unwrap();
        path
    }

    pub fn screenshot(&self) -> Vec<u8> {
        self.runtime.block_on(self.client.screenshot()).unwrap()
    }
}

impl Drop for Browser {
    fn drop(&mut self) {
        // It may have crashed.
        let _ = self.runtime.block_on(self.client.clone().close());
    }
}

impl Drop for Driver {
    fn drop(&mut self) {
        let _ = self.0.kill().and_then(|()| self.0.wait());
    }
}
