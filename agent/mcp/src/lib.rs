//! Serves [`Tools`] on standard input and output, over the Model Context Protocol.
//!
//! It is a crate apart from the agent so that the SDK's parsers, which are generic and large, are compiled for size.

mod stdio;

use std::{io, sync::Arc};

use rmcp::{
    ErrorData, RoleServer, ServerHandler, ServiceExt,
    model::{
        CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, Implementation, ListToolsResult,
        PaginatedRequestParams, ServerCapabilities, ServerConfig, ToolAnnotations,
    },
    service::{RequestContext, ServerInitializeError},
};
use serde_json::{Map, Value, json};

/// A tool that changes nothing and reaches no other machine.
pub struct Tool {
    /// What a client calls it by.
    pub name: &'static str,
    /// What it does and when to use it, for a model.
    pub description: &'static str,
    /// The JSON schema of each argument, by its name.
    pub arguments: Value,
    /// The arguments that must be given.
    pub required: &'static [&'static str],
}

/// What a server offers.
pub trait Tools: Send + Sync {
    /// What a client tells its model about the server as a whole.
    fn instructions(&self) -> &'static str;
    /// The tools.
    fn list(&self) -> Vec<Tool>;
    /// Runs a listed tool, and may block. An error is a sentence for the model.
    fn call(&self, name: &str, arguments: Map<String, Value>) -> Result<Value, String>;
}

/// Answers requests until the client closes standard input.
pub fn serve(tools: Arc<dyn Tools>) -> io::Result<()> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_time().build()?;
    let result = runtime.block_on(async {
        match Server(tools).serve(stdio::Stdio::start()).await {
            Ok(running) => running.waiting().await.map(drop).map_err(io::Error::other),
            Err(ServerInitializeError::ConnectionClosed(_)) => Ok(()),
            Err(error) => Err(io::Error::other(error.to_string())),
        }
    });
    // Nobody is left to want what a tool is still working on.
    runtime.shutdown_background();
    result
}

struct Server(Arc<dyn Tools>);

impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new("gputriage", env!("CARGO_PKG_VERSION")))
            .with_instructions(self.0.instructions())
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        let describe = |tool: Tool| {
            let schema =
                [("type", json!("object")), ("properties", tool.arguments), ("required", json!(tool.required))];
            let schema: Map<String, Value> = schema.into_iter().map(|(key, value)| (key.to_owned(), value)).collect();
            let hints = ToolAnnotations::new().read_only(true).destructive(false).open_world(false);
            rmcp::model::Tool::new(tool.name, tool.description, schema).with_annotations(hints)
        };
        Ok(ListToolsResult::with_all_items(self.0.list().into_iter().map(describe).collect()))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        _: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        if !self.0.list().iter().any(|tool| tool.name == request.name) {
            return Err(ErrorData::invalid_params(format!("there is no tool named {:?}", request.name), None));
        }
        let tools = Arc::clone(&self.0);
        let call =
            tokio::task::spawn_blocking(move || tools.call(&request.name, request.arguments.unwrap_or_default()));
        let result = call.await.map_err(|error| ErrorData::internal_error(error.to_string(), None))?;
        let refusal = |why| CallToolResult::error(vec![ContentBlock::text(why)]);
        Ok(result.map_or_else(refusal, CallToolResult::structured).into())
    }
}
