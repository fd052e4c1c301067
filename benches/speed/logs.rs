//! Makes logs from a seed.

use std::io::{self, Write};

use fastrand::Rng;

/// The failure that every log hides in its middle, and its cause.
pub const CAUSE: &str = "memory.gpu-exhausted";
const FAILURE: &str = r#"
[rank5]: Traceback (most recent call last):
[rank5]:   File "/srv/run/train.py", line 212, in <module>
[rank5]:     loss.backward()
[rank5]:   File "/opt/venv/lib/python3.11/site-packages/torch/_tensor.py", line 581, in backward
[rank5]:     torch.autograd.backward(
[rank5]: torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 6.26 GiB. GPU 5 has a total capacity of 79.15 GiB of which 2.11 GiB is free. Including non-PyTorch memory, this process has 77.02 GiB memory in use. Of the allocated memory 74.90 GiB is allocated by PyTorch, and 1.02 GiB is reserved by PyTorch but unallocated.
"#;
const WORDS: &str = "the model answers a question about river towns while many small birds cross open fields before \
                     winter and nobody could explain why this old machine keeps running without any visible power";

/// Gives the next few lines of a log.
pub type Filler = fn(&mut Rng, u64) -> String;

pub fn write(out: &mut dyn Write, filler: Filler, bytes: u64) -> io::Result<()> {
    let mut rng = Rng::with_seed(7);
    let (mut written, mut step, mut failed) = (0, 0, false);
    while written < bytes {
        let text = if !failed && written >= bytes / 2 {
            failed = true;
            FAILURE.to_owned()
        } else {
            filler(&mut rng, step)
        };
        out.write_all(text.as_bytes())?;
        written += text.len() as u64;
        step += 1;
    }
    out.flush()
}

/// Loggers, progress bars, colours, NCCL, generated text, and now and then a warning or the word "error".
pub fn training(rng: &mut Rng, step: u64) -> String {
    let time = format!(
        "2026-03-{:02} {:02}:{:02}:{:02},{:03}",
        1 + step / 86_400 % 28,
        step / 3600 % 24,
        step / 60 % 60,
        step % 60,
        rng.u16(..1000)
    );
    let (rank, loss, rate) = (rng.u8(..64), rng.f32() * 4.0, rng.f32() * 9.0);
    match rng.u16(..2000) {
        0..=799 => format!(
            "[rank{rank}]: {time} INFO trainer.py:318] iteration {step}/9000000 | consumed samples: {} | elapsed time per iteration (ms): {:.1} | learning rate: {rate:.3}E-05 | lm loss: {loss:.6} | grad norm: {:.3} | number of skipped iterations: 0 |\n",
            step * 512, rate * 311.0, loss / 3.0,
        ),
        800..=1299 => format!(
            "Epoch {}: {:3}%|█████████▌          | {}/5004 [12:{:02}<08:{rank:02}, {rate:.2}it/s, loss={loss:.4}, v_num=3]\r",
            step / 5004, step % 5004 / 50, step % 5004, step % 60,
        ),
        1300..=1699 => format!("{{'loss': {loss:.4}, 'grad_norm': {rate}, 'learning_rate': {rate:.4}e-06, 'epoch': {:.2}}}\n", step as f32 / 5004.0),
        1700..=1899 => format!("\x1b[32m[{time}]\x1b[0m \x1b[1mdata\x1b[0m: loaded shard /data/corpus/part-{:08x}.tar in {rate:.2}s\n", rng.u32(..)),
        1900..=1949 => format!("node{rank}:41{rank}:42{rank} [{}] NCCL INFO AllReduce: opCount {step:x} sendbuff 0x7f{:010x} count 1048576 datatype 7 op 0\n", rank % 8, rng.u64(..1 << 40)),
        1950..=1989 => format!("{time} INFO sample: {}\n", sentence(rng)),
        1990..=1998 => format!("{time} INFO validation: top-1 error {loss:.2}, saving checkpoint to /ckpt/step_{step}\n"),
        _ => "/opt/venv/lib/python3.11/site-packages/torch/utils/checkpoint.py:87: UserWarning: None of the inputs have requires_grad=True. Gradients will be None\n  warnings.warn(\n".to_owned(),
    }
}

/// The lines of 64 ranks, tqdm's bars and NCCL's, in no order.
pub fn interleaved(rng: &mut Rng, step: u64) -> String {
    let (rank, loss, rate) = (rng.u32(..64), rng.f32() * 4.0, rng.f32() * 9.0);
    let nccl = format!("node{:02}:{}:{} [{}] NCCL INFO", rank / 8, 4100 + rank, 4200 + rank, rank % 8);
    match rng.u8(..10) {
        0..=4 => format!(
            "[rank{rank}]: 2026-03-01 12:{:02}:{:02},{:03} INFO step {step} | loss {loss:.4} | lr {:.3e} | grad_norm {rate:.2} | {} tokens/s\n",
            step / 60 % 60,
            step % 60,
            rng.u16(..1000),
            rng.f32() / 1e3,
            rng.u16(..9999),
        ),
        5..=7 => format!(
            "Epoch {}: {:3}%|{:10}| {}/5004 [12:{:02}<08:{rank:02}, {rate:.2}it/s, loss={loss:.4}]\r",
            step / 5004,
            step % 100,
            "█".repeat(rng.usize(..=10)),
            step % 5004,
            step % 60,
        ),
        8 => format!(
            "{nccl} AllReduce: opCount {step:x} sendbuff {:#x} recvbuff {:#x} count 1048576 datatype 7 op 0 root 0 comm {:#x} [nranks=64]\n",
            rng.u64(..1 << 47),
            rng.u64(..1 << 47),
            rng.u64(..1 << 47),
        ),
        _ => format!(
            "{nccl} Channel {:02}/0 : {rank}[{}] -> {}[{}] via {}\n",
            step % 24,
            rank % 8,
            (rank + 1) % 64,
            (rank + 1) % 8,
            ["P2P/CUMEM", "P2P/IPC/read", "NET/IB/0/GDRDMA"][rng.usize(..3)],
        ),
    }
}

fn sentence(rng: &mut Rng) -> String {
    let words: Vec<&str> = WORDS.split(' ').collect();
    (0..30).map(|_| words[rng.usize(..words.len())]).collect::<Vec<_>>().join(" ")
}

/// Text in which no run of letters repeats, so that the sieve has to search all of it.
pub fn generated(rng: &mut Rng, step: u64) -> String {
    let word = |rng: &mut Rng| (0..rng.usize(2..9)).map(|_| rng.lowercase()).collect::<String>();
    let words: Vec<String> =
        sentence(rng).split(' ').map(|it| if rng.u8(..3) == 0 { word(rng) } else { it.into() }).collect();
    format!("sample {step}: {}\n", words.join(" "))
}

pub fn errors(rng: &mut Rng, step: u64) -> String {
    let name: String = (0..8).map(|_| rng.lowercase()).collect();
    match step % 3 {
        0 => format!("[rank{}]: BrokenPipeError: [Errno 32] Broken pipe\n", step % 64),
        1 => format!("ValueError: record {name} has no label\n"),
        _ => format!("[rank{}]: RuntimeError: Connection reset by peer {name}\n", step % 64),
    }
}

pub fn one_line(rng: &mut Rng, step: u64) -> String {
    training(rng, step).replace(['\n', '\r'], " ")
}

pub fn near_misses(_: &mut Rng, _: u64) -> String {
    "CUDA error: CUDA out of memor Tried to allocate Expected all tensors to be on ".to_owned()
}

pub fn nuls(_: &mut Rng, step: u64) -> String {
    format!("step {step} of the run, after which the file was truncated\n{}", "\0".repeat(1 << 20))
}

pub fn tracebacks(_: &mut Rng, step: u64) -> String {
    format!(
        "Traceback (most recent call last):\n  File \"/srv/run/retry.py\", line {}, in attempt\n    fetch()\nTimeoutError: attempt {step}\n\nDuring handling of the above exception, another exception occurred:\n\n",
        step % 90,
    )
}
