//! What shows only in a process of its own. Each test runs this file again, to do one of the ignored ones.

mod common;

use std::process::Command;
use std::sync::Barrier;
use std::thread;

use cl_runtime::prelude::*;
use tracing::{Event, Metadata, Subscriber, span};

fn output_of(child: &str, environment: &[(&str, &str)]) -> String {
    let mut command = Command::new(std::env::current_exe().unwrap());
    let output = command
        .args(["--ignored", "--exact", "--nocapture", child])
        .envs(environment.iter().copied())
        .output()
        .unwrap();
    let text = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
    assert!(output.status.success(), "{text}");
    text
}

#[test]
#[ignore = "a child process"]
fn choose() {
    let start = Barrier::new(16);
    let choose = || {
        start.wait();
        Queue::auto().map_or_else(|error| error.to_string(), |q| q.device().name().to_owned())
    };
    let names = thread::scope(|scope| [(); 16].map(|()| scope.spawn(choose)).map(|thread| thread.join().unwrap()));
    assert!(names.iter().all(|name| *name == names[0]), "{names:?}");
    println!("chose {}.", names[0]);
}

#[test]
fn sixteen_threads_get_the_same_first_device() {
    assert!(output_of("choose", &[]).contains(&format!("chose {}.", common::device().device().name())));
}

#[test]
fn the_environment_overrides_the_choice_and_never_falls_back() {
    assert!(output_of("choose", &[("CL_DEVICE", "host")]).contains("chose host."));
    assert!(output_of("choose", &[("CL_DEVICE", "abacus")]).contains("no device matches `abacus`; there are: "));
}

#[test]
fn without_a_driver_the_host_is_chosen() {
    let empty = tempfile::tempdir().unwrap();
    let no_driver = [("CL_DEVICE", ""), ("OCL_ICD_VENDORS", empty.path().to_str().unwrap()), ("OCL_ICD_FILENAMES", "")];
    assert!(output_of("choose", &no_driver).contains("chose host."));
}

#[test]
#[ignore = "a child process"]
fn print() {
    #[cl_kernel(grid = 1)]
    fn show(small: i8, large: u64, ratio: f32) {
        println!("<100% \"%s\" \\ */ ??/ größe {{{small}}} {1} {0:.2} {ratio} {flag}>", ratio, large, flag = small < 0);
    }
    for q in common::queues() {
        show.launch(&q, -3, u64::MAX, 0.5).and_then(|()| q.finish()).unwrap();
    }
}

#[test]
fn printed_text_stays_text() {
    let output = output_of("print", &[]);
    let line = "<100% \"%s\" \\ */ ??/ größe {-3} 18446744073709551615 0.50 0.5 true>\n";
    assert_eq!(output.matches(line).count(), 2, "{output}");
}

#[test]
#[ignore = "a child process"]
fn fault() {
    #[cl_kernel(grid = 1)]
    fn fail() {
        panic!("inside");
    }
    assert!(fail.launch(&Queue::host()).is_err());
    assert!(std::panic::catch_unwind(|| panic!("outside")).is_err());
}

#[test]
fn a_fault_on_the_host_is_silent_and_other_panics_are_not() {
    let output = output_of("fault", &[]);
    assert!(output.contains("outside") && !output.contains("inside"), "{output}");
}

#[test]
#[ignore = "a child process"]
fn launch_many() {
    #[cl_kernel]
    fn count(total: &mut u32, step: &u32) {
        *total += step + 1;
    }
    let q = common::device();
    let mut total = q.zeros(1).unwrap();
    let mut resident_kib_after = |launches| {
        for _ in 0..launches {
            count.launch(&q, &mut total, &q.zeros(1).unwrap()).unwrap();
        }
        q.finish().unwrap();
        let status = std::fs::read_to_string("/proc/self/status").unwrap();
        status.split("VmRSS:").nth(1).unwrap().split_whitespace().next().unwrap().parse::<i64>().unwrap()
    };
    let (warm, later) = (resident_kib_after(20_000), resident_kib_after(100_000));
    // Under 100 bytes a launch: less than one leaked event or buffer.
    assert!(later - warm < 8 << 10, "from {warm} KiB to {later}");
    println!("counted {}", q.read(&total).unwrap()[0]);
}

#[test]
#[cfg(target_os = "linux")]
fn launches_and_buffers_leak_nothing() {
    assert!(output_of("launch_many", &[]).contains("counted 120000"));
}

#[test]
#[ignore = "a child process"]
fn build() {
    #[cl_kernel]
    fn triple(x: &mut u32) {
        *x = x.wrapping_mul(3);
    }
    let q = common::device();
    let mut x = q.upload(&[5]).unwrap();
    assert_eq!(triple.launch(&q, &mut x).and_then(|()| q.read(&x)).unwrap(), [15]);
    let cl_runtime::cache::Statistics { built, loaded, .. } = cl_runtime::cache::statistics();
    println!("built {built}, loaded {loaded}.");
}

/// The record of a driver's self-test lies among them, and is far smaller.
fn cached_kernels(cache: &std::path::Path) -> Vec<std::path::PathBuf> {
    let files = std::fs::read_dir(cache.join("programs")).unwrap().map(|file| file.unwrap().path());
    files.filter(|file| file.metadata().unwrap().len() > 1000).collect()
}

#[test]
fn a_second_process_builds_nothing_and_a_damaged_entry_is_replaced() {
    let folder = tempfile::tempdir().unwrap();
    let cache = folder.path().to_str().unwrap();
    let builds = |environment: &[_]| output_of("build", environment).contains("built 1, loaded 0.");
    let files =
        || Vec::from_iter(std::fs::read_dir(folder.path().join("programs")).unwrap().map(|file| file.unwrap().path()));
    thread::scope(|scope| (0..3).for_each(|_| drop(scope.spawn(|| builds(&[("CL_CACHE", cache)])))));
    assert!(output_of("build", &[("CL_CACHE", cache)]).contains("built 0, loaded 1."));

    let [entry] = &cached_kernels(folder.path())[..] else { panic!("{:?}", files()) };
    let whole = std::fs::read(entry).unwrap();
    std::fs::write(entry, &whole[..whole.len() - 1]).unwrap();
    assert!(builds(&[("CL_CACHE", cache)]) && !builds(&[("CL_CACHE", cache)]));

    // Off, unusable, and too small.
    assert!(builds(&[("CL_CACHE", "off")]) && builds(&[("CL_CACHE", entry.to_str().unwrap())]));
    std::fs::write(entry, b"torn").unwrap();
    assert!(builds(&[("CL_CACHE", cache), ("CL_CACHE_MIB", "0")]) && files().is_empty());
}

/// Prints each span as it is opened.
struct Spans;

impl Subscriber for Spans {
    fn new_span(&self, span: &span::Attributes) -> span::Id {
        let mut fields = String::new();
        span.record(&mut |field: &tracing::field::Field, value: &dyn std::fmt::Debug| {
            fields += &format!(" {field}={value:?}");
        });
        println!("\nspan {} {}{fields}", span.metadata().level(), span.metadata().name());
        span::Id::from_u64(1)
    }

    fn enabled(&self, _: &Metadata) -> bool {
        true
    }

    fn record(&self, _: &span::Id, _: &span::Record) {}
    fn record_follows_from(&self, _: &span::Id, _: &span::Id) {}
    fn event(&self, _: &Event) {}
    fn enter(&self, _: &span::Id) {}
    fn exit(&self, _: &span::Id) {}
}

#[test]
#[ignore = "a child process"]
fn trace() {
    tracing::subscriber::set_global_default(Spans).unwrap();
    build();
    common::device().finish().unwrap();
}

#[test]
fn spans_name_each_step_and_its_kernel() {
    let output = output_of("trace", &[("CL_CACHE", "off")]);
    let expected = [
        "TRACE write bytes=4",
        r#"TRACE launch kernel="triple""#,
        r#"DEBUG optimise kernel="triple""#,
        r#"DEBUG build kernel="triple""#,
        "TRACE read bytes=4",
        "TRACE finish",
    ];
    assert_eq!(Vec::from_iter(output.lines().filter_map(|line| line.strip_prefix("span "))), expected);
}

#[test]
#[ignore = "a child process"]
fn ignore_faults() {
    #[cl_kernel]
    fn check(x: &u32) {
        assert!(*x != 1, "nobody waits");
        assert!(*x != 2, "somebody waits");
    }
    let [unheard, heard] = [(); 2].map(|()| common::device());
    let [one, two] = [1, 2].map(|value| unheard.upload(&[value]).unwrap());
    check.launch(&unheard, &one).unwrap();
    assert!(check.launch(&heard, &two).and_then(|()| heard.finish()).is_err());
    // The queue's buffers are never dropped.
    std::mem::forget((one, two));
}

#[test]
fn a_fault_that_nobody_waits_for_is_printed_when_its_queue_is_dropped() {
    let output = output_of("ignore_faults", &[]);
    assert_eq!(output.matches("kernel `check` faulted").count(), 1, "{output}");
    assert!(output.contains("nobody waits"), "{output}");
}

#[test]
#[ignore = "a child process"]
fn draw_after_a_build() {
    fastrand::seed(1);
    build();
    assert_eq!(fastrand::u64(..), fastrand::Rng::with_seed(1).u64(..));
}

#[test]
fn writing_the_cache_leaves_a_seeded_generator_alone() {
    let folder = tempfile::tempdir().unwrap();
    output_of("draw_after_a_build", &[("CL_CACHE", folder.path().to_str().unwrap())]);
    assert_eq!(cached_kernels(folder.path()).len(), 1);
}

/// Lowers the limit on this process's address space, so that the system refuses the buffer.
#[test]
#[ignore = "a child process"]
fn allocate_past_the_address_space() {
    const BYTES: usize = 200 << 20;
    let q = Queue::select("cpu").unwrap();
    assert_eq!(q.read(&q.upload(&[1u8]).unwrap()).unwrap(), [1]);
    let status = std::fs::read_to_string("/proc/self/status").unwrap();
    let kib: usize = status.split("VmSize:").nth(1).unwrap().split_whitespace().next().unwrap().parse().unwrap();
    let limit = format!("--as={}", (kib << 10) + BYTES / 2);
    assert!(Command::new("prlimit").args([limit, format!("--pid={}", std::process::id())]).status().unwrap().success());
    println!("{}", q.zeros::<u8>(BYTES).unwrap_err());
    assert_eq!(q.read(&q.zeros::<u8>(1000).unwrap()).unwrap(), [0; 1000]);
}

#[test]
#[ignore = "a child process"]
fn allocate_past_the_devices_memory() {
    let q = Queue::select("cpu").unwrap();
    let bytes = q.device().max_allocation();
    let too_many = q.device().memory().unwrap() / bytes + 1;
    let buffers = Vec::from_iter((0..too_many).map(|_| q.zeros::<u8>(bytes)));
    println!("{}", buffers[too_many - 1].as_ref().unwrap_err());
    // Their idle memory makes room for a buffer of another size.
    drop(buffers);
    assert_eq!(q.zeros::<u8>(bytes / 2).unwrap().len(), bytes / 2);
}

#[test]
#[cfg(target_os = "linux")]
fn a_cpu_buffer_that_there_is_no_room_for_is_an_error() {
    // The variables give PoCL and Intel's runtime 1 GiB, which is quick to fill.
    let refusal =
        |child| output_of(child, &[("POCL_MEMORY_LIMIT", "1"), ("CL_CONFIG_CPU_FORCE_GLOBAL_MEM_SIZE", "1GB")]);
    assert!(refusal("allocate_past_the_address_space").contains("cannot allocate"));
    assert!(refusal("allocate_past_the_devices_memory").contains("cannot allocate"));
}

/// Devices that the driver double poses as.
#[cfg(target_os = "linux")]
mod posed {
    use super::*;

    fn output_as(child: &str, pose: &str) -> String {
        let double = std::env::current_exe().unwrap().with_file_name("libdriver_double.so");
        output_of(child, &[("OPENCL_DYLIB_PATH", double.to_str().unwrap()), ("DOUBLE_POSE", pose), ("CL_DEVICE", "")])
    }

    #[test]
    fn a_device_without_wide_integers_is_left_out_and_the_user_is_told() {
        let output = output_as("choose", "embedded");
        let told = output.matches("has no 64-bit integers").count();
        assert!(output.contains("chose host.") && told == cl_runtime::Device::all().count(), "{output}");
    }

    #[test]
    #[ignore = "a child process"]
    fn use_a_small_device() {
        #[cl_kernel(grid = 64, group = 64)]
        fn share<const LEN: usize>(g: Group, out: &mut [u32]) {
            let tile = g.local::<[u32; LEN]>();
            out[global_id(0)] = tile[global_id(0)] + g.subgroup_sum(1u32);
        }
        #[cl_kernel(grid = 8)]
        fn add(total: &mut [u64]) {
            total[0].atomic_add(1 << 40);
        }
        #[cl_kernel(grid = 8)]
        fn raise(total: &mut [u64]) {
            total[0].atomic_max(1);
        }
        let q = common::device();
        let mut out = q.upload(&[9; 67]).unwrap();
        q.fill(&mut out.view_mut(1..66).unwrap(), 0x0102_0304).unwrap();
        assert_eq!(q.read(&out).unwrap(), [&[9][..], &[0x0102_0304; 65], &[9]].concat());

        share::<768>.launch(&q, &mut out).unwrap();
        // On NVIDIA a subgroup operation takes no local memory, and Hopper has more than its driver reports.
        let (outcome, bytes) = match q.device().vendor().contains("NVIDIA") {
            true => (share::<60_000>.launch(&q, &mut out), 60_000 * 4),
            false => (share::<1024>.launch(&q, &mut out), 1024 * 4 + 64 * 16),
        };
        let error = outcome.unwrap_err().to_string();
        assert!(error.contains(&format!("{bytes} bytes of local memory")), "{error}");

        let mut total = q.zeros(1).unwrap();
        add.launch(&q, &mut total).unwrap();
        assert!(matches!(raise.launch(&q, &mut total), Err(cl_runtime::Error::Unsupported { .. })));
        assert_eq!(q.read(&total).unwrap(), [8 << 40]);
    }

    #[test]
    fn fills_local_memory_and_atomics_suit_what_the_device_has() {
        output_as("posed::use_a_small_device", "gpu bad_fill local=4096 without=cl_khr_int64_extended_atomics");
    }
}
