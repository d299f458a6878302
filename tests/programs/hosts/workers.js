// Compiled code, the collector, a worker, a child, a signal and WebAssembly's guard regions.
const { execFileSync } = require('child_process');
const { Worker, isMainThread, parentPort } = require('worker_threads');
const zlib = require('zlib');

function work() {
    let length = 0;
    for (let round = 0; round < 20; round++) {
        const rows = Array.from({ length: 20000 }, (_, id) => ({ id, name: `row ${id % 97}` }));
        length += zlib.gzipSync(JSON.stringify(rows)).length + Buffer.alloc(4 << 20, round)[9];
    }
    return length;
}

if (isMainThread) {
    const memory = new WebAssembly.Memory({ initial: 100 });
    new Uint8Array(memory.buffer).fill(7);
    console.log(work(), memory.grow(100), execFileSync('echo', ['child']).toString());
    new Worker(__filename).on('message', (length) => {
        process.on('SIGTERM', () => {
            console.log('terminated', length);
            process.exit(0);
        });
        setInterval(() => {}, 1000);
        process.kill(process.pid, 'SIGTERM');
    });
} else {
    parentPort.postMessage(work());
}
