//! `out[i] = f(out[i], inputs[i]..)`. A driver drops the load of an argument that `f` ignores.

use std::array;

use crate::prelude::*;
use crate::{DeviceKind, Result};

/// A GPU's work-item loads this many elements before it needs the first.
const EACH: usize = 4;
/// They lie this far apart, so that neighbouring work-items take neighbouring elements.
const STRIDE: usize = 256;

macro_rules! updates {
    ($($name:ident $elements:ident $strided:ident ($($input:ident: $Input:ident),*);)*) => {$(
        /// The buffers must be equally long.
        pub(super) fn $name<O: Element, $($Input: Element),*>(
            queue: &Queue,
            out: &mut Buffer<O>,
            $($input: &Buffer<$Input>,)*
            f: impl Closure<Target: Fn(O, $($Input),*) -> O>,
        ) -> Result<()> {
            match queue.device().kind() {
                // These have no index to check, which lets a CPU run many work-items in one vector.
                DeviceKind::Cpu | DeviceKind::Host => $elements(queue, out, $($input,)* f),
                _ => $strided(queue, out, $($input,)* f),
            }
        }

        #[cl_kernel]
        fn $elements<O: Element, $($Input: Element,)* F: Fn(O, $($Input),*) -> O>(out: &mut O, $($input: &$Input,)* f: F) {
            *out = f(*out, $(*$input),*);
        }

        #[cl_kernel(grid = out.len().div_ceil(EACH * STRIDE) * STRIDE)]
        fn $strided<O: Element, $($Input: Element,)* F: Fn(O, $($Input),*) -> O>(out: &mut [O], $($input: &[$Input],)* f: F) {
            $(let $input = &$input[..out.len()];)*
            let first = global_id(0) / STRIDE * (EACH * STRIDE) + global_id(0) % STRIDE;
            if first + (EACH - 1) * STRIDE < out.len() {
                let loaded: [_; EACH] = array::from_fn(|k| (out[first + k * STRIDE], $($input[first + k * STRIDE],)*));
                #[unroll]
                for k in 0..EACH {
                    let (old, $($input,)*) = loaded[k];
                    out[first + k * STRIDE] = f(old, $($input),*);
                }
            } else {
                let mut i = first;
                while i < out.len() {
                    out[i] = f(out[i], $($input[i]),*);
                    i += STRIDE;
                }
            }
        }
    )*};
}

updates! {
    update update_elements update_strided ();
    update_from_one map_elements map_strided (x: X);
    update_from_two zip_elements zip_strided (x: X, y: Y);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_shape_for_a_gpu_changes_each_element_once() {
        for queue in [Queue::host(), Queue::auto().unwrap()] {
            for len in [0, 1, STRIDE + 1, EACH * STRIDE - 1, 2 * EACH * STRIDE + 3] {
                let indices = Vec::from_iter(0..len);
                let (x, mut out) = (queue.upload(&indices).unwrap(), queue.upload(&indices).unwrap());
                zip_strided(&queue, &mut out, &x, &x, cl_closure!(|old, x, y| old + x * y + 1)).unwrap();
                assert_eq!(queue.read(&out).unwrap(), Vec::from_iter((0..len).map(|i| i + i * i + 1)));
            }
        }
    }
}
