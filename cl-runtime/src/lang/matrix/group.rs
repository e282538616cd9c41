//! A group's operations on matrices, as the manual shows them and as the host runs them.

use std::panic::Location;

use super::accumulator::{check_group, place};
use super::window::checked;
use super::{Accumulator, MatrixElement, Tile, Window};
use crate::host::{exchange, fault, races};
use crate::lang::work_item::UNMARKED;
use crate::{Element, Group};

impl Group {
    /// Waits for the group, and checks what a device takes on trust.
    pub(super) async fn with_same<T: Copy + PartialEq + 'static>(self, site: &'static Location<'static>, arguments: T) {
        if exchange(self, site, arguments).await.of(0) != arguments {
            fault(site, "the work-items of a group do not all name the same matrices");
        }
    }

    /// Any work-item may read any of the tiles. With two readers on record, every writer has one to race with.
    #[track_caller]
    fn note_reads<A, B>(self, a: &A, b: &B) {
        if self.rank() < 2 {
            races::read(a);
            races::read(b);
        }
    }

    #[track_caller]
    fn add_products<const M: usize, const N: usize>(
        self,
        sums: &mut Accumulator<M, N>,
        depth: usize,
        factors: impl Fn(usize, usize, usize) -> (f32, f32),
    ) {
        check_group::<M>(self);
        for (at, sum) in sums.sums[..Accumulator::<M, N>::SHARE].iter_mut().enumerate() {
            let (row, col) = place(self.rank(), at);
            *sum = (0..depth).map(|k| factors(row, col, k)).fold(*sum, |sum, (a, b)| a.mul_add(b, sum));
        }
    }
}

pub(super) fn address<T: ?Sized>(memory: &T) -> usize {
    std::ptr::from_ref(memory).addr()
}

/// Each method that users see, and its companion on the host. That does the work-item's part at once, so that its
/// future borrows nothing, and gives the arguments that must be the same in the whole group.
macro_rules! collectives {
    ($($(#[$doc:meta])* fn $name:ident / $on_host:ident [$($generics:tt)*] ($($parameter:ident: $ty:ty),*)
        |$group:ident| $body:block)*) => {
        impl Group {$(
            $(#[$doc])*
            ///
            /// The whole group must reach it, as it must a barrier, and with the same tiles, slice and window.
            #[allow(unused_variables)]
            pub fn $name<$($generics)*>(self, $($parameter: $ty),*) {
                panic!("{UNMARKED}")
            }

            #[doc(hidden)]
            #[track_caller]
            pub fn $on_host<$($generics)*>(self, $($parameter: $ty),*) -> Agreement {
                let $group = self;
                Box::pin(self.with_same(Location::caller(), $body))
            }
        )*}
    };
}

/// Boxed, so that its type names no closure, which may hold a loan.
pub(super) type Agreement = std::pin::Pin<Box<dyn Future<Output = ()>>>;

collectives! {
    /// Starts to fill `tile` from a window on `matrix`, with zeros past the matrix's edges.
    ///
    /// Like [`copy_async`](crate::copy_async), it is complete after the next barrier. It is fastest where each row of
    /// the window starts at a multiple of 16 bytes in its buffer.
    fn load_tile / load_tile_on_host [T: MatrixElement, const ROWS: usize, const COLS: usize]
        (tile: &mut Tile<T, ROWS, COLS>, matrix: &[T], window: Window) |g| {
        let seen = checked(window, matrix.len());
        for at in (g.rank()..ROWS * COLS).step_by(g.items()) {
            let (row, col) = (at / COLS, at % COLS);
            tile.set(row, col, if seen.has(row, col) { *races::read(&matrix[seen.index(row, col)]) } else { crate::lang::element::zeroed() });
        }
        (address(tile), address(matrix), window)
    }

    /// Starts to add the product of `a` and `b` to `sums`.
    ///
    /// The tiles must not change until after the next barrier. Whatever reads the sums waits for them by itself.
    /// Tensor cores round in their own way, so the last bits differ between devices.
    fn multiply_add / multiply_add_on_host [T: MatrixElement, const M: usize, const N: usize, const K: usize]
        (sums: &mut Accumulator<M, N>, a: &Tile<T, M, K>, b: &Tile<T, K, N>) |g| {
        g.note_reads(a, b);
        g.add_products(sums, K, |row, col, k| (a.peek(row, k).widen(), b.peek(k, col).widen()));
        (address(a), address(b))
    }

    /// [`multiply_add`](Self::multiply_add), with the transpose of `b`. For [`Tf32`](crate::Tf32) it is the faster one.
    fn multiply_add_transposed / multiply_add_transposed_on_host
        [T: MatrixElement, const M: usize, const N: usize, const K: usize]
        (sums: &mut Accumulator<M, N>, a: &Tile<T, M, K>, b: &Tile<T, N, K>) |g| {
        g.note_reads(a, b);
        g.add_products(sums, K, |row, col, k| (a.peek(row, k).widen(), b.peek(col, k).widen()));
        (address(a), address(b))
    }

    /// [`multiply_add`](Self::multiply_add), with the transpose of `a`. Tensor cores do it for halves only.
    fn transposed_multiply_add / transposed_multiply_add_on_host
        [T: MatrixElement, const M: usize, const N: usize, const K: usize]
        (sums: &mut Accumulator<M, N>, a: &Tile<T, K, M>, b: &Tile<T, K, N>) |g| {
        g.note_reads(a, b);
        g.add_products(sums, K, |row, col, k| (a.peek(k, row).widen(), b.peek(k, col).widen()));
        (address(a), address(b))
    }

    /// Rounds the sums and writes them to a tile, which can be a factor after the next barrier.
    fn store_tile / store_tile_on_host [T: MatrixElement, const ROWS: usize, const COLS: usize]
        (sums: &Accumulator<ROWS, COLS>, tile: &mut Tile<T, ROWS, COLS>) |g| {
        check_group::<ROWS>(g);
        for (at, &sum) in sums.sums[..Accumulator::<ROWS, COLS>::SHARE].iter().enumerate() {
            let (row, col) = place(g.rank(), at);
            tile.set(row, col, T::narrow(sum));
        }
        address(tile)
    }

    /// Replaces each sum by `combine(sum, other, row, col)`, with the sum at the same place in `others`.
    fn zip_sums / zip_sums_on_host [const ROWS: usize, const COLS: usize, F: FnMut(f32, f32, usize, usize) -> f32]
        (sums: &mut Accumulator<ROWS, COLS>, others: &Accumulator<ROWS, COLS>, combine: F) |g| {
        check_group::<ROWS>(g);
        let mut combine = combine;
        for (at, sum) in sums.sums[..Accumulator::<ROWS, COLS>::SHARE].iter_mut().enumerate() {
            let (row, col) = place(g.rank(), at);
            *sum = combine(*sum, others.sums[at], row, col);
        }
    }

    /// Replaces each sum by `update(sum, row, col)`, which runs in the work-item that holds that sum.
    fn update_sums / update_sums_on_host [const ROWS: usize, const COLS: usize, F: FnMut(f32, usize, usize) -> f32]
        (sums: &mut Accumulator<ROWS, COLS>, update: F) |g| {
        check_group::<ROWS>(g);
        let mut update = update;
        for (at, sum) in sums.sums[..Accumulator::<ROWS, COLS>::SHARE].iter_mut().enumerate() {
            let (row, col) = place(g.rank(), at);
            *sum = update(*sum, row, col);
        }
    }

    /// Adds each sum of `part` to that of `total`, rounded to the nearest, which tensor cores do not do.
    fn add_sums / add_sums_on_host [const ROWS: usize, const COLS: usize]
        (total: &mut Accumulator<ROWS, COLS>, part: &Accumulator<ROWS, COLS>) |g| {
        check_group::<ROWS>(g);
        total.sums.iter_mut().zip(part.sums).for_each(|(total, part)| *total += part);
    }

    /// Replaces each sum by `combine(sum, element)`, with the elements of a window on `matrix`, and zeros past its edges.
    fn load_sums / load_sums_on_host [T: Element, const ROWS: usize, const COLS: usize, F: Fn(f32, T) -> f32]
        (sums: &mut Accumulator<ROWS, COLS>, matrix: &[T], window: Window, combine: F) |g| {
        check_group::<ROWS>(g);
        let seen = checked(window, matrix.len());
        for (at, sum) in sums.sums[..Accumulator::<ROWS, COLS>::SHARE].iter_mut().enumerate() {
            let (row, col) = place(g.rank(), at);
            *sum = combine(*sum, if seen.has(row, col) { *races::read(&matrix[seen.index(row, col)]) } else { crate::lang::element::zeroed() });
        }
        (address(matrix), window)
    }

    /// Writes `convert(sum)` for each sum to a window on `matrix`, as far as the matrix reaches.
    fn store_sums / store_sums_on_host [T: Element, const ROWS: usize, const COLS: usize, F: Fn(f32) -> T]
        (sums: &Accumulator<ROWS, COLS>, matrix: &mut [T], window: Window, convert: F) |g| {
        check_group::<ROWS>(g);
        let seen = checked(window, matrix.len());
        for (at, &sum) in sums.sums[..Accumulator::<ROWS, COLS>::SHARE].iter().enumerate() {
            let ((row, col), value) = (place(g.rank(), at), convert(sum));
            if seen.has(row, col) {
                *races::write(&mut matrix[seen.index(row, col)]) = value;
            }
        }
        (address(matrix), window)
    }
}
