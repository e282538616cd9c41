//! What a tuned launch does to its buffers and its queue.

use std::cell::RefCell;
use std::thread::sleep;
use std::time::Duration;

use cl_runtime::kernels::gemm;
use cl_runtime::prelude::*;
use cl_runtime::tuning::{Report, Tuner, tune};
use cl_runtime::{Error, Result, cache, variants};

use super::isolated;
use crate::common::queues;

/// It faults, after a store, if `REACH` is past the end.
#[cl_kernel(grid = x.len(), group = GROUP, requires = x.len().is_multiple_of(MULTIPLE))]
fn count_up<const GROUP: usize, const MULTIPLE: usize, const REACH: usize>(x: &mut [u32], y: &mut [f32]) {
    x[global_id(0)] += 1;
    y[global_id(0) + REACH] += 0.5;
}

type CountUp = fn(&Queue, &mut Buffer<u32>, &mut Buffer<f32>) -> Result<()>;

const SOUND: CountUp = count_up::<4, 1, 0>;
const FAULTY: CountUp = count_up::<4, 1, 100>;
const TOO_LARGE: CountUp = count_up::<{ 1 << 20 }, 1, 0>;
const EVEN: CountUp = count_up::<4, 2, 0>;

/// Checks that the buffers change as by one launch.
fn count_once(q: &Queue, tuner: Tuner<CountUp>, len: usize) -> Result<()> {
    let (mut x, mut y) = (q.upload(&vec![7; len])?, q.upload(&vec![1.0; len])?);
    tuner.launch(q, &[len], (&mut x, &mut y), |kernel, q, (x, y)| kernel(q, x, y))?;
    assert_eq!((q.read(&x)?, q.read(&y)?), (vec![8; len], vec![1.5; len]));
    Ok(())
}

#[test]
fn variants_that_fault_or_cannot_run_lose_and_leave_no_trace() {
    isolated(|| {
        for q in queues() {
            let tuner = Tuner::new("count_up", variants![FAULTY, TOO_LARGE, SOUND]);
            count_once(&q, tuner, 5).unwrap();
            count_once(&q, tuner, 0).unwrap();
            let reports = tune(|| count_once(&q, tuner, 6).and_then(|()| count_once(&q, tuner, 7))).unwrap();
            let [report] = &reports[..] else { panic!("6 and 7 are in one class: {reports:?}") };
            assert_eq!((report.winner(), &report.class[..]), (Some("SOUND"), &[8][..]));
            assert!(matches!(report.trials[1..], [(_, Err(Error::Fault(_))), (_, Err(_))]), "{report}");
            assert!(report.file.as_ref().unwrap().exists());

            let error = count_once(&q, Tuner::new("hopeless", variants![TOO_LARGE, FAULTY, FAULTY as CountUp]), 5);
            assert!(matches!(error, Err(Error::Fault(_))), "{error:?}");
            let error = count_once(&q, Tuner::new("refused", variants![EVEN, TOO_LARGE]), 5);
            assert!(matches!(error, Err(Error::Requirement { .. })), "{error:?}");
        }
    });
}

#[test]
fn an_earlier_fault_still_reaches_the_caller() {
    isolated(|| {
        let q = crate::common::device();
        FAULTY(&q, &mut q.zeros(1).unwrap(), &mut q.zeros(1).unwrap()).unwrap();
        let tuner = Tuner::new("after a fault", variants![SOUND]);
        assert!(matches!(count_once(&q, tuner, 4), Err(Error::Fault(_))));
        count_once(&q, tuner, 4).unwrap();
    });
}

#[test]
fn a_refused_variant_gives_way_unless_it_has_started() {
    isolated(|| {
        for q in queues() {
            count_once(&q, Tuner::new("even", variants![EVEN, SOUND]).default_to("EVEN"), 5).unwrap();

            let (mut x, mut y) = (q.zeros(5).unwrap(), q.zeros(5).unwrap());
            let tuner = Tuner::new("two launches", variants![EVEN, SOUND]).default_to("EVEN");
            let result =
                tuner.launch(&q, &[], (&mut x, &mut y), |second, q, (x, y)| SOUND(q, x, y).and(second(q, x, y)));
            assert!(matches!(result, Err(Error::Requirement { .. })));
            assert_eq!(q.read(&x).unwrap(), [1; 5]);
        }
    });
}

/// Runs variants that take so many milliseconds, and returns those that ran.
pub fn waits(tuner: Tuner<u64>, size: usize) -> Vec<u64> {
    let (q, calls) = (Queue::host(), RefCell::new(Vec::new()));
    let run = |&wait: &u64, _: &Queue, _: &mut Buffer<u8>| {
        calls.borrow_mut().push(wait);
        sleep(Duration::from_millis(wait));
        Ok(())
    };
    tuner.launch(&q, &[size], &mut q.zeros(1).unwrap(), run).unwrap();
    calls.into_inner()
}

pub fn retune(tuner: Tuner<u64>) -> Vec<Report> {
    let work = || {
        waits(tuner, 1);
        Ok::<_, Error>(())
    };
    tune(work).unwrap()
}

#[test]
fn a_class_is_timed_once_and_a_default_only_on_request() {
    isolated(|| {
        let tuner = Tuner::new("waits", variants![5, 0]);
        assert!(matches!(waits(tuner, 100)[..], [5, 0, .., 0]));
        assert_eq!((waits(tuner, 65), waits(tuner, 128)), (vec![0], vec![0]));
        assert!(waits(tuner, 129).len() > 1 && waits(tuner, usize::MAX).len() > 1);
        assert!(waits(Tuner::new("waits", variants![5, 0, 4]), 100).contains(&4), "a new variant gets its turn");

        let tuner = tuner.default_to("5");
        assert_eq!(waits(tuner, 1), [5]);
        let reports = retune(tuner);
        assert_eq!((reports[0].winner(), waits(tuner, 1), waits(tuner, 2)), (Some("0"), vec![0], vec![5]));

        assert!(std::panic::catch_unwind(|| tune::<Error>(|| panic!("in a request"))).is_err());
        assert_eq!(waits(tuner, 2), [5], "the request has ended");
    });
}

#[test]
fn gemm_is_tuned_only_on_request() {
    isolated(|| {
        let q = Queue::host();
        let (a, mut c) = (q.upload(&[1.0f32; 6]).unwrap(), q.upload(&[1.0; 4]).unwrap());
        let mut add_product = || gemm.launch(&q, &a, &a, &mut c, 2, 2, 3, 1.0, 1.0);
        add_product().unwrap();
        assert!(!cache::folder().unwrap().join("tuning").exists());
        let reports = tune(&mut add_product).unwrap();
        assert_eq!((&reports[0].name[..], &reports[0].class[..3]), ("gemm", &[2, 2, 4][..]));
        assert!(reports[0].trials.iter().all(|(_, time)| time.is_ok()) && reports[0].file.is_ok());
        add_product().unwrap();
        assert_eq!(q.read(&c).unwrap(), [10.0; 4]);
    });
}

#[test]
fn a_mistake_in_the_list_is_named() {
    for (tuner, mistake) in [
        (Tuner::new("t", &[]), "no variants"),
        (Tuner::new("t", variants![SOUND, SOUND]), "two variants named `SOUND`"),
        (Tuner::new("t", variants![SOUND]).default_to("EVEN"), r#"no variant `EVEN` to default to, only ["SOUND"]"#),
    ] {
        let error = count_once(&Queue::host(), tuner, 1).unwrap_err();
        assert_eq!(error.to_string(), format!("`Tuner::launch`: tuner `t` has {mistake}"));
    }
}
