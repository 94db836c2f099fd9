// Written by `evaltasks dataset export`. It hands promptfoo's questions to the task's own code.
const { spawn } = require("node:child_process");
const { createInterface } = require("node:readline");
const settings = require("./evaltasks.json");

const waiting = new Map();
let python;
let ended;
let asked = 0;

function start() {
  const program = process.env.PROMPTFOO_PYTHON || settings.python;
  const args = ["-m", "evaltasks", "dataset", "bridge", __dirname];
  python = spawn(program, args, { stdio: ["pipe", "pipe", "inherit"] });
  createInterface({ input: python.stdout }).on("line", (line) => {
    const { number, ...reply } = JSON.parse(line);
    settle(number, reply);
  });
  const end = () => {
    ended = `${program} did not run evaltasks. PROMPTFOO_PYTHON names another Python.`;
    for (const number of [...waiting.keys()]) settle(number, { error: ended });
  };
  python.on("error", end).on("close", end);
  python.stdin.on("error", end);
}

function settle(number, reply) {
  waiting.get(number)?.(reply);
  waiting.delete(number);
  keepAlive();
}

// An idle Python must not keep promptfoo from ending.
function keepAlive() {
  for (const handle of [python, python.stdin, python.stdout]) {
    handle[waiting.size ? "ref" : "unref"]?.();
  }
}

async function ask({ id, hash }, request) {
  if (ended) return { error: ended };
  if (!python) start();
  return new Promise((resolve) => {
    waiting.set(++asked, resolve);
    keepAlive();
    python.stdin.write(JSON.stringify({ number: asked, id, hash, ...request }) + "\n");
  });
}

module.exports = class System {
  id() {
    return settings.task;
  }

  callApi(prompt, { vars }) {
    return ask(vars.row, {});
  }
};

module.exports.check = async (output, { vars, config, providerResponse }) => {
  const result = await ask(vars.row, {
    metric: config.metric,
    answer: typeof output === "string" ? output : JSON.stringify(output),
    reply: providerResponse?.metadata?.reply ?? JSON.parse(vars.row.reply ?? "{}"),
  });
  if (result.error) throw new Error(result.error);
  return result;
};
