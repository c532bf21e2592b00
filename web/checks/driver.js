// Runs every check, and posts the log and the verdict to the server.

import init, { check_device, check_fallback, subgroup_directives } from "./checks.js";

let posted = Promise.resolve();
const post = (path, body) => (posted = posted.then(() => fetch(path, { method: "POST", body })));
const fail = (error) => post("/failed", String(error?.stack ?? error));
globalThis.log = (line) => void post("/log", line);

// A panic in a future reaches only these.
console.error = fail;
addEventListener("error", (event) => fail(event.error));
addEventListener("unhandledrejection", (event) => fail(event.reason));

function expect(holds, what) {
  if (!holds) throw new Error(what);
}

const SUBGROUPS = /\bsubgroup[A-Z]|@builtin\(\w*subgroup/;

// These test barriers that docs/web.md says a browser refuses.
const NOT_UNIFORM = ["suite::Waived", "suite::Headed"];

// What a shader uses that a browser may lack. No browser has those with a null.
const FEATURES = [
  [/\benable\b[^;]*\bf16\b/, "shader-f16"],
  [SUBGROUPS, "subgroups"],
  [/\benable\b[^;]*\bwgpu_|\b[uif]64\b/, null],
];

async function checkShaders() {
  const adapter = await navigator.gpu.requestAdapter();
  const device = await adapter.requestDevice({ requiredFeatures: [...adapter.features] });
  const shaders = (await (await fetch("/shaders")).text()).split("\0");
  const refusals = [];
  let compiled = 0;
  for (const code of shaders) {
    const name = code.match(/kernel: (.*)/)[1];
    const bare = code.replaceAll(/\/\/.*/g, "");
    if (FEATURES.some(([use, feature]) => use.test(bare) && !device.features.has(feature))) {
      log(`left out, for want of a feature: ${name}`);
      continue;
    }
    device.pushErrorScope("validation");
    device.createShaderModule({ code: (SUBGROUPS.test(bare) ? subgroup_directives() : "") + code });
    const error = await device.popErrorScope();
    const isRight = NOT_UNIFORM.includes(name) ? /uniform control flow/.test(error?.message) : !error;
    if (!isRight) refusals.push(`${name}: ${error?.message ?? "it was not refused"}`);
    compiled++;
  }
  expect(refusals.length == 0, `${refusals.length} shaders were refused\n${refusals.join("\n")}`);
  expect(compiled > shaders.length / 2, `only ${compiled} shaders were compiled`);
  log(`ok  ${compiled} of ${shaders.length} shaders were given to the compiler`);
}

async function checkExample() {
  const frame = Object.assign(document.createElement("iframe"), { src: "/" });
  document.body.append(frame);
  const element = (id) => frame.contentDocument.getElementById(id);
  const shares = new Set();
  while (frame.contentDocument.body?.dataset.finished === undefined) {
    await new Promise((resolve) => setTimeout(resolve, 10));
    shares.add(element("progress")?.value);
  }
  expect(element("error").textContent == "", element("error").textContent);
  expect(/webgpu/.test(element("adapter").textContent), "the example is not on WebGPU");
  expect(/^192 MiB .* 128 MiB.*is right/.test(element("report").textContent), "it has no report");
  expect([...shares].some((share) => 0 < share && share < 1), "its progress never showed");
  const { data } = element("picture").getContext("2d").getImageData(0, 0, 800, 450);
  expect(new Set(new Uint32Array(data.buffer)).size > 100, "its picture is blank");
  log(`ok  the example: ${element("report").textContent}`);
}

try {
  await init();
  await checkShaders();
  await check_device("webgpu");
  await check_device("cpu");
  await checkExample();
  // A browser may have no adapter, or no WebGPU at all.
  navigator.gpu.requestAdapter = async () => null;
  await check_fallback();
  delete Navigator.prototype.gpu;
  await check_fallback();
  post("/passed", "");
} catch (error) {
  fail(error);
}
