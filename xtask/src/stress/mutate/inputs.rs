//! The files that are mutated, and the commands that read each.

use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result};
use fastrand::Rng;
use object::{Object, ObjectSection};
use zip::CompressionMethod::{Deflated, Stored};

use super::{binary, text};
use crate::corpus::Library;
use crate::fault_log::Job;
use crate::profiles::{Layout, Program, Run};
use crate::reference::one_a_line;
use crate::stress::{Folder, fixture};
use crate::tool::Run as _;
use crate::write::containers;

// In a command, `input` is the file that is mutated, and `sound` is the same without damage.
const OBJECT: &[&str] = &[
    "ls input",
    "extract input -o out",
    "kernels input",
    "kernels input --json --args --sort=waves",
    "check input --strict",
    "disasm input --lines --bytes",
    "disasm input --live --line-column",
    "explain input --all",
    "disasm input --json --kernel=.",
    "lookup input < pcs",
    "lookup input --json --load-address=0 < pcs",
    "lookup input --context=3 < pcs",
    "diff sound input",
    "diff input sound --instructions",
];
const SMALL_OBJECT: &[&str] = &[
    "check input --json --source",
    "disasm input --source",
    "disasm input --json --lines",
    "disasm input --format=code-json --source -o out",
    "diff sound input --instructions --json",
];
const CONTAINER: &[&str] = &[
    "ls input",
    "ls input --json --targets",
    "extract input --object=0 -o out",
    "kernels input --object=0",
    "disasm input --object=0",
    "diff sound input --object=0",
];
const HOST: &[&str] = &[
    "host input --all",
    "host input --lines --json",
    "host input --lines --source=.",
    "host input --summary",
    "lookup --host input < pcs",
    "lookup --host input --json < pcs",
];
const PROFILE: &[&str] = &[
    "",
    " --by=instruction --json",
    " --by=line --inclusive",
    " --by=function --names=full",
    " --by=stall --format=csv",
    " --by=instruction --format=csv",
    " --annotate --source --top=3",
    " --format=folded",
    " --format=html",
    " --format=pprof -o out",
    " --format=code-json --source -o out",
];
const TRACE: &[&str] = &[
    "markers .",
    "markers . --json --correct-clock",
    "markers . --format=points",
    "markers . --format=folded",
    "markers . --format=chrome",
];
const FAULT: &[&str] = &["fault crash.log", "fault crash.log --json", "fault crash.log --source"];
const RECORDING: &[&str] = &[
    "lookup . < pcs",
    "lookup . --json --time=300 --context=2 < pcs",
    "disasm . --lines",
    "report . pcs",
];

/// A file's name in its folder, and its bytes.
type File = (String, Vec<u8>);

/// A file to mutate, with what is needed to read it.
pub(super) struct Input {
    pub(super) name: String,
    /// How often it is drawn, in proportion to the others. Large files are slow, and so are rare.
    pub(super) weight: usize,
    pub(super) file: String,
    pub(super) commands: Vec<String>,
    bytes: Vec<u8>,
    anatomy: Anatomy,
    others: Vec<File>,
}

enum Anatomy {
    Binary(binary::Anatomy),
    Text(text::Anatomy),
}

impl Input {
    pub(super) fn mutated(&self, dice: &mut Rng) -> Vec<u8> {
        loop {
            let mut bytes = self.bytes.clone();
            match &self.anatomy {
                Anatomy::Binary(anatomy) => anatomy.damage(&mut bytes, dice),
                Anatomy::Text(anatomy) => anatomy.damage(&mut bytes, dice),
            }
            if bytes != self.bytes {
                return bytes;
            }
        }
    }

    /// A folder with its files, undamaged, and a pipe for a damaged path to name.
    pub(super) fn lay_out(&self, wavesym: &Path) -> Result<Folder> {
        let folder = Folder::new(wavesym)?;
        self.others.iter().try_for_each(|(name, bytes)| folder.write(name, bytes))?;
        if self.commands.iter().any(|command| command.contains("sound")) {
            folder.write("sound", &self.bytes)?;
        }
        folder.write(&self.file, &self.bytes)?;
        Command::new("mkfifo").arg(folder.path("pipe")).run()?;
        Ok(folder)
    }
}

#[derive(Default)]
struct Inputs(Vec<Input>);

impl Inputs {
    /// Adds each of the first `mutable` files as an input, with the others beside it.
    fn add(
        &mut self,
        name: &str,
        weight: usize,
        files: Vec<File>,
        mutable: usize,
        commands: &[impl ToString],
    ) {
        for index in 0..mutable {
            let mut others = files.clone();
            let (file, bytes) = others.remove(index);
            let anatomy = match is_text(&bytes) {
                true => Anatomy::Text(text::Anatomy::of(&bytes)),
                false => Anatomy::Binary(binary::Anatomy::of(&bytes)),
            };
            let commands = commands.iter().map(ToString::to_string).collect();
            self.0.push(Input {
                name: name.into(),
                weight,
                file,
                commands,
                bytes,
                anatomy,
                others,
            });
        }
    }

    /// Adds a binary file, with some addresses of its code.
    fn binary(&mut self, name: &str, weight: usize, bytes: Vec<u8>, commands: &[&str]) {
        let pcs = ("pcs".into(), addresses(&bytes).into());
        self.add(name, weight, vec![("input".into(), bytes), pcs], 1, commands);
    }

    fn real_files(&mut self, wavesym: &Path) -> Result<()> {
        let object = |library: Library, processor| {
            anyhow::Ok(fs::read(library.object(wavesym, processor)?)?)
        };
        let small = |processor: &str| -> Result<_> {
            let mut objects = Library::BnbRocm715.objects(wavesym)?;
            objects.retain(|path| path.to_string_lossy().contains(processor));
            let objects = objects.iter().map(fs::read).collect::<Result<Vec<_>, _>>()?;
            // The very smallest have no code.
            let with_code = objects.into_iter().filter(|bytes| bytes.len() > 10_000);
            with_code.min_by_key(Vec::len).context("bitsandbytes has changed")
        };
        for processor in ["gfx908", "gfx942", "gfx1030", "gfx1100", "gfx1201", "gfx1250"] {
            self.binary("bitsandbytes' objects", 80, small(processor)?, OBJECT);
        }
        for processor in ["gfx803", "gfx90a", "gfx1030"] {
            self.binary("rocRAND's objects", 80, object(Library::Rocrand, processor)?, OBJECT);
        }
        self.binary("an object of cub", 1, object(Library::Cub, "gfx1030")?, OBJECT);

        for (library, weight) in
            [(Library::BnbRocm64, 10), (Library::BnbRocm715, 4), (Library::Rocrand, 1)]
        {
            let bytes = fs::read(library.path()?)?;
            let streams = wavesym_bundle::scan(&bytes, &Default::default()).items;
            let starts = memchr::memmem::find_iter(&bytes, b"CCOB");
            let bundles =
                starts.zip(streams).map(|(start, item)| start..item.offset + item.bytes.len());
            if let Some(smallest) = bundles.min_by_key(|range| range.len()) {
                self.binary("compressed bundles", 50, bytes[smallest].into(), CONTAINER);
            }
            self.binary("libraries, for host code", 4 * weight, bytes.clone(), HOST);
            self.binary("libraries, for GPU code", weight, bytes, CONTAINER);
        }

        let builds = [("gfx942", small("gfx942")?), ("gfx1100", small("gfx1100")?)];
        let [(_, first), (_, second)] = &builds;
        let bundle =
            containers::bundle(&builds.each_ref().map(|(target, bytes)| (*target, &bytes[..])));
        let packed = [("lib/libsplit.so#0".into(), builds.to_vec())];
        for bytes in [
            containers::archive([first, &bundle]),
            containers::wheel([("a.hsaco", Deflated, &first[..]), ("b.hsaco", Stored, second)])?,
            containers::kpack(&packed, true)?,
            containers::kpack(&packed, false)?,
            bundle,
        ] {
            self.binary("real objects in other containers", 30, bytes, CONTAINER);
        }
        Ok(())
    }

    /// The forms that the corpus lacks.
    fn fixtures(&mut self) -> Result<()> {
        let name = "fixtures: objects";
        for file in [
            "objects/image-gfx1250.co",
            "objects/image-gfx942.o",
            "objects/image-gfx942-zlib.co",
            "objects/image-gfx942-zstd.co",
            "objects/threshold-gfx942-embedded.co",
            "kernels/unusual.co",
            "kernels/version2.co",
        ] {
            self.binary(name, 20, fixture(file)?, &[OBJECT, SMALL_OBJECT].concat());
        }
        self.binary(
            name,
            30,
            fixture("traces/two-modules.co")?,
            &["funcmap input", "funcmap input --json"],
        );
        for file in [
            "image.dll",
            "image.offload",
            "launch.obj",
            "libbsd.a",
            "zlib-v1.hipfb",
            "zstd-v1.hipfb",
        ] {
            self.binary(
                "fixtures: containers",
                10,
                fixture(&format!("containers/{file}"))?,
                CONTAINER,
            );
        }
        let split = files("containers/split", &["lib/libsplit.so", "kpack/image_gfx1100.kpack"])?;
        self.add("fixtures: containers", 10, split, 2, &["ls lib/libsplit.so", "kernels ."]);

        for (binary, debug_file) in
            [("pie.stripped", "pie.debug"), ("split", "split-tally.dwo"), ("merged", "fixed")]
        {
            let mut files = files("host", &[binary, debug_file])?;
            files[0].0 = "input".into();
            files.push(("pcs".into(), addresses(&files[0].1).into()));
            self.add(
                "fixtures: host binaries",
                25,
                files,
                if binary == "merged" { 1 } else { 2 },
                HOST,
            );
        }
        Ok(())
    }

    fn profiles(&mut self, wavesym: &Path) -> Result<()> {
        let rocrand = Library::Rocrand.object(wavesym, "gfx90a")?;
        for (object, weight) in
            [(rocrand, 10), (crate::root().join("fixtures/objects/image-gfx942.co"), 40)]
        {
            let program = &Program::new(&object, 40)?;
            let run = Run { program, uri: "file://object.co", samples: 60, stochastic: true };
            let [mut json, mut samples, mut kernels, mut stats] = Default::default();
            run.write_json(Layout::AsWritten, &mut json as &mut Vec<u8>)?;
            run.write_csv(&mut samples)?;
            run.write_kernel_trace(&mut kernels)?;
            program.write_stats(&mut stats)?;

            let object = ("object.co".to_owned(), fs::read(object)?);
            let folder = Folder::new(wavesym)?;
            folder
                .write(&object.0, &object.1)
                .and_then(|()| folder.write("results.json", &json))?;
            let export = ["report", "results.json", "--format=code-json"];
            let listing =
                Command::new(wavesym).args(export).current_dir(folder.path("")).pipe(&[])?;

            let kernels = ("1_kernel_trace.csv".to_owned(), kernels);
            for (name, profile, beside, mutable) in [
                ("1_results.json", json, &object, 2),
                ("1_pc_sampling_stochastic.csv", samples, &kernels, 2),
                ("stats_1.csv", stats, &object, 1),
                ("code.json", listing, &object, 1),
            ] {
                let files = vec![(name.into(), profile), beside.clone()];
                self.add(
                    "profiles",
                    weight,
                    files,
                    mutable,
                    &report(&format!("{name} --code-objects=.")),
                );
            }
        }
        Ok(())
    }

    fn logs_and_traces(&mut self) -> Result<()> {
        let trace = ["shaderdata_0_0", "occupancy", "filenames"]
            .map(|name| format!("ui_output_agent_9_dispatch_1/{name}.json"));
        let trace = [&trace[0], &trace[1], &trace[2], "77_gfx942_code_object_id_2.out"];
        self.add("marker traces", 30, files("traces/run", &trace)?, 4, TRACE);

        let log = files("fault", &["crash.log", &Job::saved_name(0)?, &Job::saved_name(1)?])?;
        self.add("fault logs", 50, log, 2, FAULT);

        let object = "objects/008fdca127707e635ada00d15a055ab6.co";
        let mut recording = files("recording", &["wavesym-recording.json", object])?;
        let pcs = "1:0x1b60\n0x7f0000011b10\n0x7f0000001b58@300\n0x7f0000001404@700\n2:1c7c\n";
        recording.insert(1, ("pcs".into(), pcs.into()));
        self.add("recordings and PCs", 40, recording.clone(), 2, RECORDING);

        let hex = "[0x00,0x00,0x81,0xbf]\nD1FD0000 04011002\n0x01 0x03 0x00 0x7e\n";
        let decode = ["decode --arch=gfx942 < input", "decode --arch=gfx1201 --json < input"];
        self.add("hex lines", 20, vec![("input".into(), hex.into())], 1, &decode);
        Ok(())
    }
}

/// Everything that is mutated by default.
pub(super) fn corpus(wavesym: &Path) -> Result<Vec<Input>> {
    let mut inputs = Inputs::default();
    inputs.real_files(wavesym)?;
    inputs.fixtures()?;
    inputs.profiles(wavesym)?;
    inputs.logs_and_traces()?;
    Ok(inputs.0)
}

/// A profile, or a file with GPU code.
pub(super) fn of_file(path: &Path) -> Result<Input> {
    let (name, bytes, mut inputs) =
        (&path.display().to_string(), fs::read(path)?, Inputs::default());
    if is_text(&bytes) {
        inputs.add(name, 1, vec![("input".into(), bytes)], 1, &report("input"));
    } else {
        inputs.binary(name, 1, bytes, CONTAINER);
    }
    inputs.0.pop().context("it was just added")
}

fn report(profile: &str) -> Vec<String> {
    PROFILE.iter().map(|options| format!("report {profile}{options}")).collect()
}

fn files(folder: &str, names: &[&str]) -> Result<Vec<File>> {
    names.iter().map(|&name| Ok((name.into(), fixture(&format!("{folder}/{name}"))?))).collect()
}

fn is_text(bytes: &[u8]) -> bool {
    !bytes.contains(&0)
}

/// A hundred addresses spread over an ELF file's `.text`.
fn addresses(bytes: &[u8]) -> String {
    let file = object::File::parse(bytes).ok();
    let text = file.as_ref().and_then(|file| file.section_by_name(".text"));
    let (start, size) = text.map_or((0, 0), |text| (text.address(), text.size()));
    one_a_line(&Vec::from_iter((0..100).map(|n| start + size * n / 100 / 4 * 4)))
}
