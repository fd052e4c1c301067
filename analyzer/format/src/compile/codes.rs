//! Generates a status code's signature from the ways in which libraries print one.

use regex_syntax::escape;
use toml::Spanned;

use super::files::{CodeEntry, OneOrMany, SignatureEntry};
use crate::Code;

pub fn to_signature(code: CodeEntry) -> SignatureEntry {
    let span = code.id.span();
    let family = code.id.get_ref().split('.').next().unwrap_or_default();
    let mut patterns: Vec<String> = code.names.iter().map(|name| format!(r"\b{}\b", escape(name))).collect();
    let mut examples: Vec<String> = code.names.iter().map(|name| format!("RuntimeError: {name}")).collect();

    if let Some(text) = code.message.as_deref().map(|text| text.trim_end_matches('.')) {
        let message = escape(text);
        let end = if text.ends_with(char::is_alphanumeric) { r"\b" } else { "" };
        if code.distinctive {
            patterns.push(format!("(?i){message}"));
            examples.push(text.to_owned());
        } else if family == "cuda" {
            // The bare forms, "Error 2: out of memory" and "(2) : out of memory", need the right number.
            let numbered = code.number.map_or(String::new(), |number| format!(r"|(?:error[ =]|\(){number}\)? ?:"));
            let opening = r#"cuda\]?(?: runtime| driver| kernel)?(?: api)? (?:error|failure)(?: \(?\d+\)?)? ?:?|cuda\]:|\bcu\w+ failed:|cudaSuccess \(\d+ vs\. 0\)"#;
            patterns.push(format!(r#"(?i)(?:{opening}{numbered}) ['"]?{message}{end}"#));
            examples.push(format!("RuntimeError: CUDA error: {text}"));
            examples.push(format!("pycuda._driver.LogicError: cuMemAlloc failed: {text}"));
        } else if family == "nvml" {
            patterns.push(format!(r"(?i)(?:nvml(?: error)?|nvmlerror\w*): {message}{end}"));
            examples.push(format!("Failed to initialize NVML: {text}"));
        }
    }
    if let Some(number) = code.number.filter(|_| family == "cuda") {
        patterns.push(format!(r"\[{number}\] Call to \w+ results in UNKNOWN_CUDA_ERROR"));
        examples.push(format!("[{number}] Call to cuInit results in UNKNOWN_CUDA_ERROR"));
        examples.push(format!("RuntimeError: UNKNOWN_CUDA_ERROR ({number})"));
        // Titles of reports often end at the number.
        patterns.push(format!(r"CudaAPIError:? ?\[{number}\]"));
        examples.push(format!("numba.cuda.cudadrv.driver.CudaAPIError: [{number}]"));
        patterns.push(format!(r"UNKNOWN_CUDA_ERROR \({number}\)"));
    }

    SignatureEntry {
        pattern: Some(Spanned::new(span.clone(), OneOrMany::Many(patterns))),
        matches: examples.into_iter().map(|example| Spanned::new(span.clone(), example)).collect(),
        not_matches: code.names.iter().map(|name| Spanned::new(span.clone(), format!("{name}_2"))).collect(),
        code: Some(Code { number: code.number, names: code.names, message: code.message }),
        role: code.role,
        means: Some(code.means),
        title: code.title,
        causes: code.causes,
        overrides: code.overrides,
        facts: code.facts,
        fixes: code.fixes,
        ..SignatureEntry::new(code.id, code.source)
    }
}
