// Starts `rulelang lsp`. Highlighting and snippets need no code, and work without it.

const path = require("node:path");
const vscode = require("vscode");
const { LanguageClient } = require("vscode-languageclient/node");
const { registerCommands } = require("./commands");

let client;

function command() {
  const given = vscode.workspace.getConfiguration("rulelang").get("path") || "rulelang";
  const folder = vscode.workspace.workspaceFolders?.[0]?.uri.fsPath;
  return folder && path.basename(given) !== given ? path.resolve(folder, given) : given;
}

async function stop() {
  const old = client;
  client = undefined;
  if (old?.isRunning()) await old.stop();
}

async function restart() {
  await stop();
  if (!vscode.workspace.isTrusted) return;
  const server = { command: command(), args: ["lsp"] };
  const documentSelector = ["file", "untitled"].map((scheme) => ({ scheme, language: "rulelang" }));
  client = new LanguageClient("rulelang", "rulelang", server, { documentSelector });
  try {
    await client.start();
  } catch {
    vscode.window.showErrorMessage(
      `Could not start "${server.command} lsp". Install rulelang, or set rulelang.path to where it is.`,
    );
  }
}

function activate(context) {
  context.subscriptions.push(
    vscode.commands.registerCommand("rulelang.restart", restart),
    ...registerCommands(command),
    vscode.workspace.onDidGrantWorkspaceTrust(restart),
    vscode.workspace.onDidChangeConfiguration((change) => change.affectsConfiguration("rulelang.path") && restart()),
  );
  return restart();
}

module.exports = { activate, deactivate: stop };
