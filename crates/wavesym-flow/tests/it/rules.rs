//! Each rule of the checker, on the programs of `rules.txt`.

use wavesym_flow::check::{Checker, Options, Problem};
use wavesym_flow::{Code, Graph};
use wavesym_isa::{Decoder, Processor};

/// The violations, in the form of the file's answers.
fn answer(code: &Code<'_>, strict: bool) -> String {
    let mut options = Options::default();
    options.strict = strict;
    let checker = Checker::new(code.decoder().processor(), options);
    let position = |address| code.instructions(0..address).count();
    let violations = checker.check(code, &Graph::of_code(code, &[0])).violations;
    let answers = Vec::from_iter(violations.iter().map(|violation| {
        let needs = match &violation.problem {
            Problem::Hazard(hazard) => format!("needs {}", hazard.needs),
            Problem::Wait(wait) => {
                let counts =
                    wait.needs.iter().map(|it| format!("{}({})", it.counter.name(), it.count));
                Vec::from_iter(counts).join(" ")
            }
        };
        format!("{} {} {needs}", position(violation.cause), position(violation.address))
    }));
    if answers.is_empty() { "clean".into() } else { answers.join(", ") }
}

#[test]
fn each_program_has_its_answer() {
    let rows = include_str!("../rules.txt").lines().filter(|row| row.starts_with("gfx"));
    let mut wrong = Vec::new();
    for row in rows {
        let (program, expected) = row.split_once(" => ").unwrap();
        let [name, hex, text] = program.splitn(3, ' ').collect::<Vec<_>>()[..] else {
            panic!("{row}")
        };
        let byte = |at| u8::from_str_radix(&hex[at..at + 2], 16).unwrap();
        let bytes = Vec::from_iter((0..hex.len()).step_by(2).map(byte));
        let processor = Processor::from_name(name).unwrap();
        let code =
            Code::new(Decoder::new(processor, processor.default_wave_size()).unwrap(), 0, &bytes);
        let texts = code.instructions(code.range()).map(|(_, it)| it.unwrap().to_string());
        assert_eq!(Vec::from_iter(texts).join("; "), text);

        let expected = expected.strip_prefix("strict ").map_or([expected; 2], |it| ["clean", it]);
        let found = [false, true].map(|strict| answer(&code, strict));
        if found != expected {
            wrong.push(format!("{name} {text}: {found:?}, not {expected:?}"));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}
