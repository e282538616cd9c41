//! Patterns, wherever they can stand.

use cl_runtime::prelude::*;

const LIMIT: i32 = 50;

#[derive(Clone, Copy, PartialEq, PartialOrd, Default, ClType)]
enum Token {
    #[default]
    End,
    Number(i32),
    Pair {
        left: u8,
        right: f64,
    },
    Nested(Option<(bool, [i16; 2])>),
}

#[derive(Clone, Copy, ClType)]
#[repr(u8)]
enum Axis {
    X = 200,
    Y,
}

#[cl_fn]
fn token(n: i32) -> Token {
    match n {
        0 => Token::default(),
        ..0 | LIMIT.. => Token::Number(n),
        1..10 => Token::Pair { left: n as u8, right: 0.5 },
        n if n % 2 == 0 => Token::Nested(None),
        _ => Token::Nested(Some((n > 20, [n as i16, -1]))),
    }
}

#[cl_fn]
fn ends(values: &[i32]) -> i32 {
    match values {
        [] => -1,
        [only] => *only,
        [0, rest @ ..] => rest.len() as i32,
        &[first, .., last] => first - last,
    }
}

cases! {
    enums_with_data(n: i32, in [0, -4, 50, 3, 9, 12, 13, 21]) -> [i32; 3] {
        let (mut changed, same) = (token(n), token(n));
        if let Token::Number(value) = &mut changed && *value < 0 {
            *value *= 3;
        }
        let weight = match changed {
            Token::End | Token::Nested(None) => 0,
            Token::Number(value) => value,
            Token::Pair { left: small @ 1..=4, right } => (small as f64 * right) as i32,
            Token::Pair { ref left, .. } => *left as i32,
            Token::Nested(Some((true, [a, _]) | (false, [_, a]))) => a.into(),
        };
        [weight, (changed == same) as i32, (changed < token(9)) as i32]
    }

    a_guard_is_tried_for_each_alternative(pair: [i32; 2], in [[1, 5], [5, 1], [1, 1]]) -> [i32; 2] {
        let mut tries = 0;
        let found = match pair {
            [x, _] | [_, x] if { tries += 1; x > 2 } => x,
            _ => 0,
        };
        [found, tries]
    } == [5, 2];

    slice_patterns(a: [i32; 4], in [[0, 5, 6, 9], [3, 5, 6, 9]]) -> [i32; 5] {
        let [first, middle @ .., _] = a;
        [ends(&a[..0]), ends(&a[3..]), ends(&a), ends(&middle), first]
    } == [-1, 9, 3, -1, 0];

    let_else_and_while_let(n: u32, in [6, 0]) -> u32 {
        let Some(mut rest) = n.checked_sub(1) else { return 100 };
        let mut total = 0;
        while let Some(less @ 1..) = rest.checked_sub(2) {
            (rest, total) = (less, total + less);
        }
        total
    } == 4;

    tuples_with_a_rest(x: u8, in [1]) -> [u8; 3] {
        let mut all = (x, 2u8, (3u8, 4u8), 5u8);
        let (first, .., (_, inner), last) = &mut all;
        (*first, *last) = (*last + *inner, *first);
        let (a, b);
        (a, _, (b, ..), _) = all;
        [a, b, all.3]
    } == [9, 3, 1];

    variants_with_capital_names(n: u8, in [0, 1]) -> [u8; 2] {
        let axis = if n == 0 { Axis::X } else { Axis::Y };
        [axis as u8, matches!(axis, Axis::Y) as u8]
    } == [200, 0];

    float_and_wide_patterns(x: f64, in [0.5, -1.0, f64::NAN, 1e30]) -> [u8; 2] {
        [match x { 0.0..1.0 => 1, -1.0 => 2, _ => 3 }, match x as i128 { ..0 => 1, 0 => 2, 1.. => 3 }]
    } == [1, 2];
}
