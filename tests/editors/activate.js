// Activates the extension against stand-ins for VS Code and its client library, and prints what it did.

const fs = require("node:fs");
const Module = require("node:module");
const path = require("node:path");

const { setting, trusted, installed } = JSON.parse(fs.readFileSync(0, "utf8"));
const events = [];
const commands = {};

class LanguageClient {
  constructor(id, name, server) {
    this.server = server;
  }
  isRunning() {
    return installed;
  }
  async start() {
    if (!installed) throw new Error("spawn ENOENT");
    events.push([this.server.command, ...this.server.args].join(" "));
  }
  async stop() {
    events.push("stop");
  }
}

const standIns = {
  "vscode-languageclient/node": { LanguageClient },
  vscode: {
    commands: { registerCommand: (name, action) => (commands[name] = action) },
    window: { showErrorMessage: (message) => events.push(message) },
    workspace: {
      isTrusted: trusted,
      workspaceFolders: [{ uri: { fsPath: "/project" } }],
      getConfiguration: () => ({ get: () => setting }),
      onDidChangeConfiguration: () => {},
      onDidGrantWorkspaceTrust: () => {},
    },
  },
};
const load = Module._load;
Module._load = (name, ...rest) => standIns[name] ?? load(name, ...rest);

async function main() {
  const extension = require(process.argv[2]);
  const [restart] = require(path.join(process.argv[2], "package.json")).contributes.commands;
  await extension.activate({ subscriptions: [] });
  await commands[restart.command]();
  await extension.deactivate();
  console.log(JSON.stringify(events));
}

main();
