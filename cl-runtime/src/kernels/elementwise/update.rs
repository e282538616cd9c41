//! `out[i] = f(out[i], inputs[i]..)`. A driver drops the load of an argument that `f` ignores.

use std::array;

use crate::prelude::*;
use crate::{DeviceKind, Result};

/// A GPU's work-item loads several elements before it needs the first. They lie this far apart,
/// so that neighbouring work-items take neighbouring elements.
const STRIDE: usize = 256;

macro_rules! updates {
    ($($name:ident $elements:ident $strided:ident ($($input:ident: $Input:ident),*);)*) => {$(
        /// The buffers must be equally long.
        pub(super) fn $name<O: Element, $($Input: Element,)* F: Closure<Target: Fn(O, $($Input),*) -> O>>(
            queue: &Queue,
            out: &mut Buffer<O>,
            $($input: &Buffer<$Input>,)*
            f: F,
        ) -> Result<()> {
            match queue.device().kind() {
                // These have no index to check, which lets a CPU run many work-items in one vector.
                DeviceKind::Cpu | DeviceKind::Host => $elements(queue, out, $($input,)* f),
                // At least 16 bytes of the largest. Chosen in a constant, so that only that kernel is linked.
                _ => (const {
                    match size_of::<O>() $(| size_of::<$Input>())* {
                        1 => $strided::<O, $($Input,)* F, 16>,
                        2 | 3 => $strided::<O, $($Input,)* F, 8>,
                        _ => $strided::<O, $($Input,)* F, 4>,
                    }
                })(queue, out, $($input,)* f),
            }
        }

        #[cl_kernel(link_late)]
        fn $elements<O: Element, $($Input: Element,)* F: Fn(O, $($Input),*) -> O>(out: &mut O, $($input: &$Input,)* f: F) {
            *out = f(*out, $(*$input),*);
        }

        #[cl_kernel(grid = out.len().div_ceil(EACH * STRIDE) * STRIDE, link_late)]
        fn $strided<O: Element, $($Input: Element,)* F: Fn(O, $($Input),*) -> O, const EACH: usize>(
            out: &mut [O],
            $($input: &[$Input],)*
            f: F,
        ) {
            let first = global_id(0) / STRIDE * (EACH * STRIDE) + global_id(0) % STRIDE;
            if first + (EACH - 1) * STRIDE < out.len() {
                // The checks on a slice of a constant length fold away.
                let out = &mut out[first..][..(EACH - 1) * STRIDE + 1];
                $(let $input = &$input[first..][..out.len()];)*
                let loaded: [_; EACH] = array::from_fn(|k| (out[k * STRIDE], $($input[k * STRIDE],)*));
                for k in 0..EACH {
                    let (old, $($input,)*) = loaded[k];
                    out[k * STRIDE] = f(old, $($input),*);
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
        for queue in [Queue::host_checked(), Queue::auto().unwrap()] {
            for len in [0, 1, STRIDE + 1, 4 * STRIDE - 1, 8 * STRIDE + 3] {
                let indices = Vec::from_iter(0..len);
                let (x, mut out) = (queue.upload(&indices).unwrap(), queue.upload(&indices).unwrap());
                zip_strided::<_, _, _, _, 4>(&queue, &mut out, &x, &x, cl_closure!(|old, x, y| old + x * y + 1))
                    .unwrap();
                assert_eq!(queue.read(&out).unwrap(), Vec::from_iter((0..len).map(|i| i + i * i + 1)));
            }
        }
    }
}
