//! Profiles other than `results.json`, and the exports.

use std::fmt::Write;
use std::fs;

use serde_json::{Value, json};
use wavesym_profile::report::{By, Note, Origin, Rank, Report, Unit};
use wavesym_profile::{Error, Options};

use crate::profiles::*;

const KERNEL_TRACE: &str = "profiles/image_kernel_trace.csv";
const STATS: &str = "stats_ui_output_agent_9_dispatch_1.csv";
const CODE: &str = "ui_output_agent_9_dispatch_1/code.json";

fn read_folder(files: &[(&str, &[u8])]) -> Result<Report, Error> {
    Report::read(&[folder(files).path()], &Options::default())
}

fn read_table(samples: &[u8]) -> Result<Report, Error> {
    let kernels = fixture_text(KERNEL_TRACE);
    read_folder(&[
        ("7_pc_sampling_stochastic.csv", samples),
        ("7_kernel_trace.csv", kernels.as_bytes()),
    ])
}

/// The table as a spreadsheet saves it, with each cell changed by `edit`.
fn resaved(separator: u8, edit: impl Fn(usize, &str) -> String) -> String {
    let mut reader = csv::ReaderBuilder::new().has_headers(false).from_path(fixture(CSV)).unwrap();
    let mut writer = csv::WriterBuilder::new().delimiter(separator).from_writer(Vec::new());
    for row in reader.records() {
        writer
            .write_record(row.unwrap().iter().enumerate().map(|(n, cell)| edit(n, cell)))
            .unwrap();
    }
    String::from_utf8(writer.into_inner().unwrap()).unwrap()
}

#[test]
fn the_csv_has_the_generators_totals() {
    let report = Report::read(&[fixture(CSV)], &Options::default()).unwrap();
    assert_true(&report, &[By::Kernel, By::Line], 1);
    assert_eq!(
        sums(&rows(&report, By::Instruction), "text"),
        sums(&true_rows(By::Instruction), "text")
    );
    assert_eq!(notes(&report), []);
}

#[test]
fn the_csv_reads_alike_however_it_was_saved() {
    let original = fixture_text(CSV);
    let (header, body) = original.split_once('\n').unwrap();
    let halves = body.split_at(body[5000..].find('\n').unwrap() + 5001);
    let utf16 = format!("\u{feff}{}", resaved(b'\t', |_, cell| cell.into()));
    for variant in [
        original.replace('\n', "\r\n").into_bytes(),
        original.replace('\n', "\r").into(),
        original.trim_end().into(),
        original.replace(' ', "\u{a0}").into(),
        format!("\u{feff}Run of Tuesday\n\n{}\n\n{body},,,\n", header.to_lowercase()).into(),
        format!("{header}\n{}{header}\n{}", halves.0, halves.1).into(),
        format!("sep=;\n{}", resaved(b';', |_, cell| format!(" {cell} "))).into(),
        resaved(
            b',',
            |n, cell| if n == 2 && cell.len() < 3 { format!("{cell}.0") } else { cell.into() },
        )
        .into(),
        utf16.encode_utf16().flat_map(u16::to_le_bytes).collect(),
    ] {
        assert_true(&read_table(&variant).unwrap(), &[By::Kernel, By::Line], 1);
    }
}

#[test]
fn masks_that_a_spreadsheet_rounded_are_not_counted() {
    for rounded in ["1.84467E+19", "18446744073709500000", "18446744073709600000"] {
        let report =
            read_table(fixture_text(CSV).replace("18446744073709551615", rounded).as_bytes())
                .unwrap();
        assert_eq!((report.total().weight(), report.total().mean_lanes()), (SAMPLES, None));
        assert!(matches!(notes(&report)[..], [Note::RoundedMasks(_)]));
    }
}

#[test]
fn an_exact_mask_may_end_in_zeros() {
    let lanes = |masks: &[u64]| {
        let rows = String::from_iter(masks.iter().map(|mask| format!("{mask},1,s_nop 0\n")));
        read_text(format!("Exec_Mask,Dispatch_Id,Instruction\n{rows}"))
            .unwrap()
            .total()
            .mean_lanes()
    };
    let round: u64 = 9_223_372_036_854_770_000;
    let mean = f64::from(round.count_ones() + 64) / 2.0;
    assert_eq!([lanes(&[round, u64::MAX]), lanes(&[u64::MAX, round])], [Some(mean); 2]);
    // If no mask has more than 15 digits, this is what a spreadsheet made of 2^63 - 1.
    assert_eq!(lanes(&[round, 0xffff_ffff]), None);
}

#[test]
fn a_row_that_starts_with_a_hash_is_not_dropped() {
    let table =
        |row: &str| read_text(format!("Time,Dispatch_Id,Instruction\n5,1,s_nop 0\n{row}\n"));
    for (row, samples) in
        [("#VALUE!,1,s_nop 0", 2), ("####,1,s_nop 0", 2), ("# a note", 1), ("# a note,,", 1)]
    {
        assert_eq!(table(row).unwrap().total().weight(), samples, "{row}");
    }
    for row in ["#VALUE!,#VALUE!,s_nop 0", "#REF!,,", "#N/A"] {
        assert!(table(row).unwrap_err().to_string().contains("line 3"), "{row}");
    }
}

#[test]
fn no_cell_is_a_formula_where_semicolons_separate() {
    let mut process = process_in_memory(1);
    process["kernel_symbols"][1]["kernel_name"] = "a;=1+1; \"@b;c".into();
    let table =
        export(|out| read(&process, &Options::default()).write_csv(By::Kernel, Rank::Own, out));
    assert!(table.contains(r#","a;'=1+1;' ""@b;c","#), "{table}");
}

#[test]
fn a_cell_that_could_mean_two_things_is_named() {
    let error = read_text("Dispatch_Id;Instruction\n1;s_nop 0\n1.000;s_nop 0\n").unwrap_err();
    assert!(error.to_string().contains("line 3: Dispatch_Id is \"1.000\""), "{error}");
}

#[test]
fn a_csv_that_is_cut_off_gives_its_whole_rows() {
    let text = fixture_text(CSV);
    let row = text.match_indices('\n').nth(10).unwrap().0 + 1;
    let last_cell = row + text[row..].lines().next().unwrap().rfind(',').unwrap() + 1;
    for cut in row + 1..=last_cell {
        let report = read_text(&text[..cut]).unwrap();
        assert_eq!((report.total().weight(), report.is_complete()), (10, false), "cut at {cut}");
    }
}

#[test]
fn padding_with_nuls_is_a_cut() {
    let (json, csv) = (results(&process()), fixture_text(CSV));
    let after_row = csv.match_indices('\n').nth(10).unwrap().0 + 1;
    for text in [&json[..json.len() / 2], &csv[..after_row], &csv[..after_row + 20]] {
        let before = read_text(text).unwrap().total().weight();
        assert!(before > 0);
        for padding in [1, 4096, 1 << 20] {
            let report = read_text(text.to_owned() + &"\0".repeat(padding)).unwrap();
            assert_eq!((report.total().weight(), report.is_complete()), (before, false));
        }
    }
    assert!(read_text(json.clone() + "\0\0").unwrap().is_complete());

    let ranks = [("1_results.json", json.as_bytes()), ("2_results.json", &[0; 9000])];
    let report = read_folder(&ranks).unwrap();
    assert_eq!((report.total().weight(), report.is_complete()), (SAMPLES, false));

    let list = folder(&[("pcs", b"2:0x1c00\n2:0x1c\0\0")]);
    let report =
        Report::read(&[list.path().join("pcs"), fixture("recording")], &Options::default());
    assert_eq!(
        report.map(|report| (report.total().weight(), report.is_complete())).unwrap(),
        (1, false)
    );
}

#[test]
#[cfg(unix)]
fn a_linked_folder_counts_once_and_has_its_dumps() {
    let (json, object) = (results(&process_in_memory(1)), fs::read(fixture(OBJECT)).unwrap());
    let all = folder(&[
        ("run/0/1_results.json", json.as_bytes()),
        ("scratch/1_results.json", json.as_bytes()),
        ("dumps/1_gfx942_code_object_id_2.out", &object),
        ("another/1_results.json", json.as_bytes()),
    ]);
    let run = all.path().join("run");
    let links = [
        ("1", "../scratch"),
        ("2", "1"),
        ("3", "0"),
        ("1/back", "../run"),
        ("up", ".."),
        ("d", "../dumps"),
    ];
    for (link, target) in links {
        std::os::unix::fs::symlink(target, run.join(link)).unwrap();
    }
    let report = Report::read(&[&run], &searching(&[&run])).unwrap();
    assert_true(&report, &KINDS, 2);
    assert!(matches!(report.objects().next().unwrap().origin, Origin::Named(_)));
}

#[test]
fn another_process_does_not_name_the_kernels() {
    let (samples, kernels) = (fixture_text(CSV), fixture_text(KERNEL_TRACE));
    let files = [
        ("1_pc_sampling_stochastic.csv", samples.as_bytes()),
        ("2_kernel_trace.csv", kernels.as_bytes()),
    ];
    let report = read_folder(&files).unwrap();
    assert!(matches!(notes(&report)[..], [Note::NoKernelTrace(_)]));
    assert_eq!(rows(&report, By::Kernel)[0]["unresolved"], "dispatch not in a kernel trace");

    let folder = folder(&files);
    let named = Report::read(&files.map(|(name, _)| folder.path().join(name)), &Options::default());
    assert_true(&named.unwrap(), &[By::Kernel], 1);
}

#[test]
fn one_run_in_two_formats_counts_once() {
    let report = Report::read(&[fixture("profiles")], &Options::default()).unwrap();
    assert_true(&report, &KINDS, 1);
    assert_eq!(notes(&report), []);

    let (json, listing) = (results(&process()), export(|out| report.write_code_json(out)));
    let files = [("1_results.json", json.as_bytes()), ("viewer/code.json", listing.as_bytes())];
    assert_true(&read_folder(&files).unwrap(), &KINDS, 1);
    assert_eq!(read_folder(&files[1..]).unwrap().total().weight(), SAMPLES);

    for cut in [0, 50_000] {
        let (json, csv) = (&fixture_text("profiles/image_results.json")[..cut], fixture_text(CSV));
        let files =
            [("1_results.json", json.as_bytes()), ("1_pc_sampling_stochastic.csv", csv.as_bytes())];
        let report = read_folder(&files).unwrap();
        assert_eq!((report.total().weight(), report.is_complete()), (SAMPLES, false));
    }
}

/// A thread trace of LLVM's listing, as `code.json` and as CSV. A row's latency is its offset.
fn trace(edit: impl Fn(&str) -> &str) -> (String, String, Vec<Value>) {
    let (mut code, mut truth) = (Vec::new(), Vec::new());
    for line in fixture_text("expected/image-gfx942.co.tsv").lines() {
        let cells: Vec<_> = line.split('\t').collect();
        let address = u64::from_str_radix(&cells[0][2..], 16).unwrap();
        let (symbol, latency) = (cells[2], cells[3].parse::<u64>().unwrap());
        if latency == 0 {
            code.push(json!([
                format!("; {symbol}"),
                0,
                0,
                "demangled(int, int)",
                3,
                address,
                0,
                0,
                0,
                0
            ]));
        }
        code.push(json!([
            edit(cells[4]),
            0,
            code.len(),
            "a.h:1 -> k.hip:2",
            3,
            address,
            2,
            latency,
            latency / 2,
            5
        ]));
        truth.push(
            json!({"symbol": symbol, "function": cells[5].split(' ').next(), "samples": latency}),
        );
    }
    let mut stats =
        r#""CodeObj","Vaddr","Instruction","Hitcount","Latency","Stall","Idle","Source""#
            .to_owned();
    for row in &code {
        write!(stats, "\n{}", [4, 5, 0, 6, 7, 8, 9, 3].map(|n| row[n].to_string()).join(","))
            .unwrap();
    }
    (json!({"code": code, "version": "3.0.0"}).to_string(), stats, truth)
}

#[test]
fn a_thread_trace_is_weighted_by_latency() {
    let (code, stats, truth) = trace(|text| text);
    let (code, stats) = ((CODE, code.as_bytes()), (STATS, stats.as_bytes()));
    for files in [&[code][..], &[stats], &[code, stats]] {
        let mut report = read_folder(files).unwrap();
        assert_eq!(report.unit(), Unit::Cycles);
        assert_eq!(sums(&rows(&report, By::Kernel), "symbol"), sums(&truth, "symbol"));
        assert_eq!(sums(&rows(&report, By::Line), "file")["a.h"], report.total().weight());
        assert_eq!(report.total().traced().hits, 2 * truth.len() as u64);
        assert_eq!(report.total().traced().stall, report.total().weight() / 2);
        let samples = read(&process(), &Options::default());
        assert!(matches!(report.merge(samples), Err(Error::MixedUnits)));
    }
}

#[test]
fn a_thread_trace_gets_inlined_functions_from_its_dump_unless_that_is_other_code() {
    let object = fs::read(fixture(OBJECT)).unwrap();
    let dump = ("host/7_gfx942_code_object_id_3.out", &object[..]);
    let (code, _, truth) = trace(|text| text);
    let report = read_folder(&[(CODE, code.as_bytes()), dump]).unwrap();
    let mut found = sums(&rows(&report, By::Function), "linkage_name");
    let mut expected = sums(&truth, "function");
    [&mut found, &mut expected].into_iter().for_each(|sums| sums.retain(|_, sum| *sum != 0));
    assert_eq!(found, expected);

    let report = read_folder(&[(CODE, trace(|_| "s_nop 0").0.as_bytes()), dump]).unwrap();
    assert!(
        matches!(&report.objects().next().unwrap().origin, Origin::Missing(why) if why.contains("rebuilt"))
    );
}

#[test]
fn classes_from_text_are_the_decoders() {
    for entry in fs::read_dir(fixture("objects")).unwrap() {
        let module = wavesym::Module::open(entry.unwrap().path()).unwrap();
        let (mut table, mut truth) = (String::from("Dispatch_Id\tInstruction\n"), Vec::new());
        for decoded in module.object().functions().flat_map(|f| f.instructions().unwrap()) {
            let class = decoded.instruction.ok().map(|instruction| instruction.class().name());
            writeln!(table, "1\t{decoded}").unwrap();
            truth.push(json!({"class": class, "samples": 1}));
        }
        assert_eq!(
            sums(&rows(&read_text(table).unwrap(), By::Class), "class"),
            sums(&truth, "class")
        );
    }
}

#[test]
fn a_recording_explains_a_list_of_pcs() {
    // Objects 1 and 2 are one image; object 3 took the address of 1 at time 600.
    let list = "# PCs\r\n2:0x1c00\r\n\r\n7F0000011C00  # the same\n0x7f0000001c00@200\n0x7f0000001300\n0x10\n2:0x2\n";
    let folder = folder(&[("pcs.txt", list.as_bytes()), ("bad.txt", b"0x10\nnonsense\n")]);
    let read =
        |name| Report::read(&[folder.path().join(name), fixture("recording")], &Options::default());
    let rows = rows(&read("pcs.txt").unwrap(), By::Instruction);
    assert_eq!((&rows[0]["address"], &rows[0]["samples"]), (&json!(0x1c00), &json!(3)));
    assert_eq!(rows[0]["symbol"], "brightness");
    assert_eq!(sums(&rows[1..], "unresolved").len(), 3);
    assert!(read("bad.txt").unwrap_err().to_string().contains("line 2: \"nonsense\" is not a PC"));
}

fn export(write: impl FnOnce(&mut Vec<u8>) -> std::io::Result<()>) -> String {
    let mut out = Vec::new();
    write(&mut out).unwrap();
    String::from_utf8(out).unwrap()
}

#[test]
fn the_viewers_listing_reads_back() {
    let report = read(&process(), &Options::default());
    let again = read_text(export(|out| report.write_code_json(out))).unwrap();
    for (by, key) in [(By::Stall, "stall"), (By::Line, "file"), (By::Class, "class")] {
        assert_eq!(sums(&rows(&again, by), key), sums(&rows(&report, by), key));
    }
    assert_eq!(
        sums(&rows(&again, By::Kernel), "symbol"),
        sums(&true_rows(By::Instruction), "symbol")
    );
}

#[test]
fn the_viewer_is_told_of_no_stall_that_was_not_seen() {
    let mut process = process();
    for sample in samples(&mut process) {
        sample["record"].as_object_mut().unwrap().remove("wave_issued");
    }
    let listing = export(|out| read(&process, &Options::default()).write_code_json(out));
    let code: Value = listing.parse().unwrap();
    let column =
        |n: usize| code["code"].as_array().unwrap().iter().map(move |row| row[n].as_u64().unwrap());
    assert_eq!((column(10).sum::<u64>(), column(11).sum::<u64>()), (SAMPLES, 0));
    let again = read_text(listing).unwrap().total();
    assert_eq!((again.weight(), again.stochastic()), (SAMPLES, 0));
}

#[test]
fn the_viewer_is_told_the_generation_if_it_is_known() {
    let generation = |report: Report| {
        let folder = folder(&[]);
        report.write_viewer_folder(folder.path(), &[]).unwrap();
        let index = fs::read_to_string(folder.path().join("filenames.json")).unwrap();
        let index: Value = index.parse().unwrap();
        json!([index["gfxip"], index["gfxv"]])
    };
    assert_eq!(generation(read(&process(), &Options::default())), json!([9, "vega"]));
    let radeon = results(&process_in_memory(1)).replace("gfx942", "gfx1201");
    assert_eq!(generation(read_text(radeon).unwrap()), json!([12, "navi"]));
    assert_eq!(generation(read_text(fixture_text(CSV)).unwrap()), json!([null, null]));
}

#[test]
fn folded_stacks_run_from_the_kernel_to_the_innermost_function() {
    let report = read(&process(), &Options::default());
    let mut stacks = Vec::new();
    for line in export(|out| report.write_folded(out)).lines() {
        let (frames, samples) = line.rsplit_once(' ').unwrap();
        let frames = || frames.split(';').filter(|frame| !frame.starts_with('['));
        let samples: u64 = samples.parse().unwrap();
        stacks.push(
            json!({"root": frames().next(), "leaf": frames().next_back(), "samples": samples}),
        );
    }
    assert_eq!(sums(&stacks, "root"), sums(&rows(&report, By::Kernel), "name"));
    let mut functions = sums(&rows(&report, By::Function), "function");
    functions.retain(|_, sum| *sum != 0);
    assert_eq!(sums(&stacks, "leaf"), functions);
}

#[test]
fn folded_stacks_mark_what_is_inferred_and_nothing_else() {
    let folded = |process, options| export(|out| read(&process, options).write_folded(out));
    let (named, searching) = (Options::default(), searching(&[&fixture(OBJECT)]));
    let (sure, inferred) = (folded(process(), &named), folded(process_in_memory(1), &searching));
    assert!(!sure.contains("inferred") && inferred.replace(" (inferred)", "") == sure);
    assert!(inferred.contains("\nbrightness (inferred);sync_threads() (inferred) 3\n"));
    // The dispatch names the kernel, but only the object would say that the code is its own.
    let missing = folded(process_in_memory(1), &named);
    assert!(missing.contains("\nbrightness (inferred) "), "{missing}");
}

#[test]
fn names_stay_text_in_exports() {
    let mut process = process_in_memory(1);
    process["kernel_symbols"][1]["kernel_name"] = "=cmd|\"a\",b;\n\u{1b}[2J".into();
    let report = read(&process, &Options::default());

    let steering = results(&process).replace("cmd", "\u{9b}\u{202e}");
    let steering = read_text(steering).unwrap();
    for text in [
        export(|out| steering.write_folded(out)),
        export(|out| steering.write_code_json(out)),
        export(|out| steering.write_html(out, None).map(drop)),
    ] {
        assert!(text.contains("202e") && !text.contains(['\u{9b}', '\u{202e}']));
    }

    let table = export(|out| report.write_csv(By::Kernel, Rank::Own, out));
    let records: Vec<_> =
        csv::Reader::from_reader(table.as_bytes()).records().map(Result::unwrap).collect();
    assert_eq!(records.iter().map(|row| row[0].parse::<u64>().unwrap()).sum::<u64>(), SAMPLES);
    assert!(records.iter().any(|row| &row[1] == r#"'=cmd|"a",b;\u{a}\u{1b}[2J"#), "{table}");
    assert!(export(|out| report.write_folded(out)).contains(r#"=cmd|"a",b\u{3b}\u{a}\u{1b}[2J"#));
}
