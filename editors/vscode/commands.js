// The commands that run `rulelang` on the open rules file. Each is a task: its arguments reach no shell.

const path = require("node:path");
const vscode = require("vscode");

// The paths that the user picks, or undefined if they cancel.
async function pick(folder, options) {
  const picked = await vscode.window.showOpenDialog({ defaultUri: vscode.Uri.file(folder), ...options });
  return picked?.map((uri) => uri.fsPath);
}

async function runArguments(rules, folder) {
  const inputs = await pick(folder, { title: "The data to run the rules on", canSelectMany: true });
  if (!inputs) return undefined;
  const output = await pick(folder, { title: "The folder for the results", canSelectFiles: false, canSelectFolders: true });
  return output && ["run", rules, ...inputs, "-o", output[0] + path.sep];
}

const ARGUMENTS = {
  run: runArguments,
  test: (rules) => ["test", rules],
  ui: (rules) => ["ui", rules],
};

async function start(name, program) {
  const document = vscode.window.activeTextEditor?.document;
  if (!vscode.workspace.isTrusted) {
    return vscode.window.showErrorMessage("rulelang runs only in a trusted workspace.");
  }
  if (document?.languageId !== "rulelang" || document.uri.scheme !== "file") {
    return vscode.window.showErrorMessage("Open a saved .rules file first.");
  }
  const rules = document.uri.fsPath;
  const folder = vscode.workspace.getWorkspaceFolder(document.uri);
  const cwd = folder?.uri.fsPath ?? path.dirname(rules);
  const args = await ARGUMENTS[name](rules, path.dirname(rules));
  if (!args || (document.isDirty && !(await document.save()))) return undefined;
  const execution = new vscode.ProcessExecution(program, args, { cwd });
  const definition = { type: "rulelang", command: name, rules };
  const title = `${name} ${path.basename(rules)}`;
  return vscode.tasks.executeTask(
    new vscode.Task(definition, folder ?? vscode.TaskScope.Workspace, title, "rulelang", execution, []),
  );
}

// `program` gives the `rulelang` command as it is set at the time.
function registerCommands(program) {
  return Object.keys(ARGUMENTS).map((name) =>
    vscode.commands.registerCommand(`rulelang.${name}`, () => start(name, program())),
  );
}

module.exports = { registerCommands };
