//! The `cg` example across two of PoCL's servers on loopback. `tests/run-remote` installs them and runs this.

use std::io::Read;
use std::net::TcpListener;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};
use std::{env, fs, thread};

use cl_runtime::Queue;
use cl_runtime::kernels::scale_in_place;

/// Ends with its test, whether that passes or not.
struct Process(Child);

impl Drop for Process {
    fn drop(&mut self) {
        // It may have ended already.
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

impl Process {
    /// Its status and what it wrote to stderr.
    fn end_within(&mut self, seconds: u64) -> (ExitStatus, String) {
        let status = wait_for("the client to end", seconds, || self.0.try_wait().unwrap());
        let mut errors = String::new();
        self.0.stderr.take().unwrap().read_to_string(&mut errors).unwrap();
        (status, errors)
    }
}

fn wait_for<T>(what: &str, seconds: u64, mut poll: impl FnMut() -> Option<T>) -> T {
    let deadline = Instant::now() + Duration::from_secs(seconds);
    loop {
        if let Some(value) = poll() {
            return value;
        }
        assert!(Instant::now() < deadline, "waited {seconds} s for {what}");
        thread::sleep(Duration::from_millis(20));
    }
}

fn prefix() -> PathBuf {
    env::var_os("POCL_PREFIX").expect("run this through tests/run-remote").into()
}

/// A command that sees no other OpenCL than the one at the prefix.
///
/// PoCL 7.1's client crashes or hangs if a reply overtakes the thread that sent its request. On one core, with the
/// servers scheduled only when that is idle, none does.
fn with_pocl(policy: &str, program: PathBuf, devices: &str) -> Command {
    let status = fs::read_to_string("/proc/self/status").unwrap();
    let allowed = status.lines().find_map(|line| line.strip_prefix("Cpus_allowed_list:")).unwrap();
    let mut command = Command::new("taskset");
    command.args(["--cpu-list", allowed.trim().rsplit([',', '-']).next().unwrap(), "chrt", policy, "0"]).arg(program);
    command.env("OCL_ICD_VENDORS", prefix().join("etc/OpenCL/vendors")).env("POCL_DEVICES", devices);
    // The remote driver hangs while it lists its devices if its input is at its end.
    command.env_remove("OCL_ICD_FILENAMES").stdin(Stdio::piped());
    command
}

/// A server takes its port and the next two.
fn start_server() -> (Process, u16) {
    let bind = |port: u16| TcpListener::bind(("127.0.0.1", port));
    let port = wait_for("three free ports", 10, || {
        let port = bind(0).unwrap().local_addr().unwrap().port();
        (bind(port.checked_add(2)?).is_ok() && bind(port + 1).is_ok()).then_some(port)
    });
    let mut command = with_pocl("--idle", prefix().join("bin/pocld"), "cpu");
    let server = Process(command.args(["-a", "127.0.0.1", "-p", &port.to_string()]).spawn().unwrap());
    // Connecting or binding would disturb it, so this asks the system whether it listens.
    let listening = format!("0100007F:{:04X} 00000000:0000 0A", port + 1);
    wait_for("pocld to listen", 30, || fs::read_to_string("/proc/net/tcp").unwrap().contains(&listening).then_some(()));
    (server, port)
}

/// It sees the servers at `ports` as the devices `0:0`, `0:1` and so on.
fn client(program: PathBuf, ports: &[u16]) -> Command {
    let mut command = with_pocl("--other", program, &vec!["remote"; ports.len()].join(" "));
    for (index, port) in ports.iter().enumerate() {
        command.env(format!("POCL_REMOTE{index}_PARAMETERS"), format!("127.0.0.1:{port}/0"));
    }
    command.stdout(Stdio::null()).stderr(Stdio::piped());
    command
}

fn solution(ports: &[u16], folder: &Path) -> Vec<f64> {
    let (b, x) = (folder.join("b.mtx"), folder.join(format!("x{}.mtx", ports.len())));
    fs::write(&b, "%%MatrixMarket matrix coordinate real general\n36 1 2\n3 1 1\n21 1 -2\n").unwrap();
    let mut cg = client(env::current_exe().unwrap().ancestors().nth(2).unwrap().join("examples/cg"), ports);
    cg.args((0..ports.len()).map(|index| format!("--device=0:{index}")));
    cg.args(["--poisson", "6", "--tolerance", "1e-12", "--rhs"]).arg(b).arg("--output").arg(&x);
    let (status, errors) = Process(cg.spawn().unwrap()).end_within(180);
    assert!(status.success(), "{status}: {errors}");
    fs::read_to_string(x).unwrap().lines().skip(2).map(|line| line.parse().unwrap()).collect()
}

#[test]
#[ignore = "needs PoCL's remote driver: run tests/run-remote"]
fn two_servers_give_the_answer_of_one_and_losing_one_is_an_error() {
    let ((_first, first_port), (second, second_port)) = (start_server(), start_server());
    let (ports, folder) = ([first_port, second_port], tempfile::tempdir().unwrap());
    let (on_one, on_two) = (solution(&ports[..1], folder.path()), solution(&ports, folder.path()));
    assert!(on_one.len() == 36 && on_two.len() == 36 && on_one[20] < -0.5, "{on_one:?}");
    assert!(on_one.iter().zip(&on_two).all(|(one, two)| (one - two).abs() < 1e-10), "{on_one:?}\n{on_two:?}");

    // It has no other server, which the driver's attempts to reconnect would starve on their one core.
    let mut survivor = client(env::current_exe().unwrap(), &ports[1..]);
    survivor
        .args(["--ignored", "--nocapture", "client_that_loses_a_server"])
        .env("SERVER_TO_KILL", second.0.id().to_string());
    let (status, errors) = Process(survivor.spawn().unwrap()).end_within(30);
    assert!(status.success() && errors.contains("CL_DEVICE_NOT_AVAILABLE"), "{status}: {errors}");
}

/// It must also end, which drops what it has on the dead server.
///
/// It kills the server itself, so that this falls between two commands on every run.
#[test]
#[ignore = "the other test runs it in a process of its own"]
fn client_that_loses_a_server() {
    let q = Queue::auto().unwrap();
    let mut x = q.upload(&[1, 2, 3, 4]).unwrap();
    let mut double = || scale_in_place(&q, 2, &mut x).and_then(|()| q.read(&x));
    assert_eq!(double().unwrap(), [2, 4, 6, 8]);

    assert!(Command::new("sh").args(["-c", "kill -9 $SERVER_TO_KILL"]).status().unwrap().success());
    // The driver notices on a thread of its own.
    thread::sleep(Duration::from_secs(3));
    eprintln!("{}", double().unwrap_err());
}
