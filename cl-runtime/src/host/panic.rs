//! Turns a panic in a kernel into a fault, with its line and without printing it.

use std::cell::{Cell, RefCell};
use std::panic::{AssertUnwindSafe, Location, catch_unwind, resume_unwind, set_hook, take_hook};
use std::sync::Once;

use crate::Fault;
use crate::compiler::emit::Program;

thread_local! {
    static IN_KERNEL: Cell<bool> = const { Cell::new(false) };
    static SITE: RefCell<Option<(String, u32)>> = const { RefCell::new(None) };
}

pub fn catch(program: &Program, work: impl FnOnce()) -> Result<(), Fault> {
    static HOOK: Once = Once::new();
    if !std::thread::panicking() {
        HOOK.call_once(|| {
            let previous = take_hook();
            // With `panic = "abort"` there will be no `Err` to carry the message.
            set_hook(Box::new(move |panic| match panic.location() {
                Some(location) if IN_KERNEL.get() && cfg!(panic = "unwind") => note(location),
                _ => previous(panic),
            }));
        });
    }
    IN_KERNEL.set(true);
    let outcome = catch_unwind(AssertUnwindSafe(work));
    IN_KERNEL.set(false);
    outcome.map_err(|payload| {
        let message = payload.downcast_ref::<String>().map(String::as_str).or(payload.downcast_ref::<&str>().copied());
        // The site is unknown if the program has since replaced the hook, and of no use inside the standard library.
        let (template, site) =
            (program.function.template(), SITE.take().filter(|(file, _)| !file.starts_with("/rustc/")));
        let (file, line) = site.unwrap_or((template.file.to_owned(), template.line));
        Fault { kernel: program.name, file, line, message: message.unwrap_or("explicit panic").to_owned() }
    })
}

pub fn fault(location: &Location, message: impl Into<String>) -> ! {
    note(location);
    resume_unwind(Box::new(message.into()))
}

fn note(location: &Location) {
    SITE.set(Some((location.file().to_owned(), location.line())));
}
