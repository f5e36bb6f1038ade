// Activates the extension against stand-ins for VS Code and its client library, and prints what it did.

const fs = require("node:fs");
const Module = require("node:module");

const { setting, trusted, installed, command = "rulelang.restart", picks = [] } = JSON.parse(fs.readFileSync(0, "utf8"));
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

const document = {
  languageId: "rulelang",
  uri: { scheme: "file", fsPath: "/project/my $(rules).rules" },
  isDirty: true,
  save: async () => events.push("save"),
};

const standIns = {
  "vscode-languageclient/node": { LanguageClient },
  vscode: {
    commands: { registerCommand: (name, action) => (commands[name] = action) },
    window: {
      activeTextEditor: { document },
      showErrorMessage: (message) => events.push(message),
      showOpenDialog: async () => picks.shift()?.map((fsPath) => ({ fsPath })),
    },
    Uri: { file: (fsPath) => ({ fsPath }) },
    ProcessExecution: function (program, args) {
      this.line = [program, ...args];
    },
    Task: function (definition, scope, title, source, execution) {
      this.execution = execution;
    },
    tasks: { executeTask: (task) => events.push(task.execution.line) },
    workspace: {
      isTrusted: trusted,
      workspaceFolders: [{ uri: { fsPath: "/project" } }],
      getWorkspaceFolder: () => ({ uri: { fsPath: "/project" } }),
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
  await extension.activate({ subscriptions: [] });
  await commands[command]();
  await extension.deactivate();
  console.log(JSON.stringify(events));
}

main();
