use wavesym::host::{Options, Process};
use wavesym::{AddressSpace, Error, RuntimeAddress};

#[inline(never)]
fn landmark() -> u32 {
    line!()
}

#[test]
fn a_function_pointer_resolves_in_this_process() {
    let space = AddressSpace::new();
    let (_, errors) =
        space.load_process(&Process::read(std::process::id()).unwrap(), &Options::default());
    assert!(errors.is_empty(), "{errors:?}");
    let view = space.snapshot();
    let site = view.resolve(RuntimeAddress(landmark as *const () as u64)).unwrap();
    assert_eq!(site.function().unwrap().name(), "it::host::processes::landmark");
    assert_eq!(site.function_offset(), Some(0));
    // Whether there are frames depends on the profile that the tests are built with.
    if let Some(frame) = site.frames().unwrap().last() {
        assert!(
            frame.file().unwrap().ends_with("processes.rs")
                && frame.line().abs_diff(landmark()) <= 1
        );
    }
}

#[test]
fn a_process_that_does_not_exist_is_named() {
    assert!(matches!(Process::read(u32::MAX), Err(Error::Process { pid: u32::MAX, .. })));
}

#[cfg(target_arch = "x86_64")]
mod children {
    use std::fs;
    use std::io::Read;
    use std::process::{Child, Command, Stdio};

    use wavesym::RuntimeAddress;
    use wavesym::host::{Filters, Loaded, Options, Process, Scope};

    use crate::host::{TOTAL, assert_frames, path};

    /// A fixture that runs for as long as this is held.
    struct Running {
        child: Child,
        folder: tempfile::TempDir,
        /// Where the program itself says that `stats::total` is.
        total: RuntimeAddress,
    }

    const NAME: &str = "a program";

    impl Running {
        fn start(name: &str) -> Self {
            let folder = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
            let copy = folder.path().join(NAME);
            // A file that we wrote could still be open in another test's child, and not start.
            let copied = Command::new("install").args([&path(name), &copy]).status().unwrap();
            assert!(copied.success());
            let mut child =
                Command::new(copy).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
            let mut pointer = [0; 8];
            child.stdout.take().unwrap().read_exact(&mut pointer).unwrap();
            Self { child, folder, total: RuntimeAddress(u64::from_le_bytes(pointer)) }
        }

        fn program(&self) -> Loaded {
            let process = Process::read(self.child.id()).unwrap();
            let [only] =
                process.binaries(&Options::default()).collect::<Vec<_>>().try_into().unwrap();
            only.unwrap()
        }
    }

    impl Drop for Running {
        fn drop(&mut self) {
            drop(self.child.stdin.take());
            self.child.wait().unwrap();
        }
    }

    /// In both, the code is neither at the start of the file nor as far from it as in memory.
    #[test]
    fn the_load_address_is_right_for_fixed_and_position_independent_programs() {
        for (name, moves) in [("pie", true), ("fixed", false)] {
            let running = Running::start(name);
            let loaded = running.program();
            assert_eq!(loaded.load_address != 0, moves);
            assert!(loaded.range.contains(&running.total) && loaded.binary.path().ends_with(NAME));
            let site = loaded.binary.lookup(loaded.elf_address(running.total)).unwrap();
            assert_eq!(
                (site.function().unwrap().symbol(), site.function_offset()),
                (TOTAL, Some(0))
            );

            let code = loaded.mappings.iter().find(|mapping| mapping.is_executable).unwrap();
            assert_eq!(
                code.file_offset.0 + (running.total.0 - code.range.start.0),
                site.file_offset().unwrap().0
            );
        }
    }

    #[test]
    fn a_program_that_was_rebuilt_while_it_runs_is_read_as_it_was() {
        let running = Running::start("pie");
        fs::remove_file(running.folder.path().join(NAME)).unwrap();
        fs::copy(path("fixed"), running.folder.path().join(NAME)).unwrap();
        assert_frames(&running.program().binary, "pie");
    }

    #[test]
    fn a_program_without_a_build_id_keeps_its_id_when_the_process_is_read_again() {
        let (running, space) = (Running::start("fixed"), wavesym::AddressSpace::new());
        for _ in 0..2 {
            let process = Process::read(running.child.id()).unwrap();
            let (displaced, errors) = space.load_process(&process, &Options::default());
            assert!(displaced.is_empty() && errors.is_empty(), "{displaced:?} {errors:?}");
            assert_eq!(space.snapshot().known().count(), 1);
        }
    }

    #[test]
    fn a_process_that_has_ended_is_refused_before_it_is_reaped() {
        let mut running = Running::start("fixed");
        drop(running.child.stdin.take());
        let is_refused = |_| {
            std::thread::sleep(std::time::Duration::from_millis(10));
            Process::read(running.child.id()).is_err()
        };
        assert!((0..3000).any(is_refused));
    }

    #[test]
    fn a_binary_that_is_filtered_out_is_not_opened() {
        let running = Running::start("fixed");
        let mut process = Process::read(running.child.id()).unwrap();
        process.retain(&Filters::default().exclude(Scope::Binary, NAME).unwrap());
        assert_eq!(process.binaries(&Options::default()).count(), 0);
    }
}
