//! Constants that hold enums with data, and arguments that a build takes for constants.

use cl_runtime::prelude::*;

#[derive(Clone, Copy, Debug, PartialEq, ClType)]
enum Step {
    Stay,
    Add(u32),
    Scale { by: f32, limit: [u8; 2] },
}
use Step::*;

#[derive(ClType)]
struct Plan {
    steps: [Step; 3],
    end: Option<u16>,
}

const FIRST: Step = Add(5);
const PLAN: Plan = Plan { steps: [Scale { by: 1.5, limit: [0, 40] }, Stay, FIRST], end: Some(7) };
const FLAG: Option<bool> = Some(false);
static OUTCOMES: &[Result<u64, i8>] = &[Ok(1 << 40), Err(-3)];

#[cl_fn]
fn after(x: u32, step: Step) -> u32 {
    match step {
        Stay | Add(0) => x,
        Add(more) => x + more,
        Scale { by, limit } => ((x as f32 * by) as u32).min(limit[1].into()),
    }
}

cases! {
    a_constant_may_hold_enums_with_data(x: u32, in [10, 31, 2]) -> [u32; 5] {
        let outcome = match OUTCOMES[x as usize % 2] { Ok(large) => (large >> 38) as u32, Err(small) => small as u32 };
        let total = PLAN.steps.into_iter().fold(x, after);
        [after(x, FIRST), total, PLAN.end.unwrap().into(), FLAG.map_or(2, u32::from), outcome]
    } == [15, 20, 7, 0, 4];

    each_crate_has_its_own_overflow_checks(x: u8, in [16, 255, 3]) -> u8 { other_crate::squared(x) + 250 } == 250;
}

#[test]
fn a_specialised_argument_is_a_constant_of_its_build() {
    #[cl_kernel(specialise = divisors)]
    fn remainders(x: &mut u32, divisors: [u32; 2]) {
        *x = *x % divisors[0] + *x / divisors[1];
    }
    for q in crate::common::queues() {
        for divisors in [[7, 1000], [13, 2], [7, 1000]] {
            let mut x = q.upload(&[100, 2001]).unwrap();
            remainders.launch(&q, &mut x, divisors).unwrap();
            assert_eq!(q.read(&x).unwrap(), [100, 2001].map(|x| x % divisors[0] + x / divisors[1]));
        }
        let mut x = q.upload(&[1]).unwrap();
        let failure = remainders.launch(&q, &mut x, [0, 1]).and_then(|()| q.finish()).unwrap_err();
        assert!(failure.to_string().contains("divisor of zero"), "{failure}");
    }
}

#[derive(Clone, Copy, Debug, ClType)]
enum Move {
    Stay,
    By(i16),
}

#[derive(Clone, Copy, ClType)]
enum Order {
    Maybe(Option<u32>, u8),
    Never,
}

const SIGNS: [Option<std::cmp::Ordering>; 3] = [None, Some(std::cmp::Ordering::Less), Some(std::cmp::Ordering::Equal)];
const FLAGS: [Option<Option<bool>>; 3] = [Some(None), None, Some(Some(false))];
const LETTERS: [Option<char>; 3] = [Some('\0'), None, Some('é')];
const MOVES: [Option<Move>; 3] = [Some(Move::By(-3)), None, Some(Move::Stay)];
const COUNTS: [Option<Option<u64>>; 3] = [None, Some(None), Some(Some(9))];

cases! {
    #[allow(clippy::type_complexity)]
    constants_hold_enums_in_enums(at: usize, in [0, 1, 2]) -> (Option<i8>, Option<Option<bool>>, Option<char>, Option<Move>, Option<Option<u64>>) {
        (SIGNS[at].map(|order| order as i8), FLAGS[at], LETTERS[at], MOVES[at], COUNTS[at])
    }

    an_outermost_enum_holds_any_other(at: usize, in [1]) -> u32 {
        const ORDER: Order = Order::Maybe(Some(5), 2);
        const BYTES: Option<&[u8]> = Some(&[3, 4]);
        let planned = [ORDER, Order::Never].map(|plan| if let Order::Maybe(Some(size), times) = plan { size * times as u32 } else { 0 });
        planned[0] + planned[1] + BYTES.unwrap()[at] as u32
    } == 14;
}
