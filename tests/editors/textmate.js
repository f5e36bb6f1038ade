// Reads a JSON list of texts, and prints the tokens of each as VS Code would find them: [scope, text].

const fs = require("node:fs");
const path = require("node:path");
const load = require("node:module").createRequire(path.join(process.argv[2], "package.json"));
const oniguruma = load("vscode-oniguruma");
const textmate = load("vscode-textmate");

async function main() {
  await oniguruma.loadWASM(fs.readFileSync(load.resolve("vscode-oniguruma/release/onig.wasm")));
  const [declared] = load("./package.json").contributes.grammars;
  const registry = new textmate.Registry({
    onigLib: Promise.resolve(oniguruma),
    loadGrammar: async () => load(declared.path),
  });
  const grammar = await registry.loadGrammar(declared.scopeName);
  const tokenize = (text) => {
    let state = textmate.INITIAL;
    return text.split("\n").flatMap((line) => {
      const { tokens, ruleStack } = grammar.tokenizeLine(line, state);
      state = ruleStack;
      return tokens.map((token) => [token.scopes[1] ?? "", line.slice(token.startIndex, token.endIndex)]);
    });
  };
  console.log(JSON.stringify(JSON.parse(fs.readFileSync(0, "utf8")).map(tokenize)));
}

main();
