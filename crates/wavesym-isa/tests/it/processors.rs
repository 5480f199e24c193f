use wavesym_isa::{Decoder, Processor, Unsupported, WaveSize};

use crate::{bytes, decoder};

fn named(name: &str) -> Processor {
    Processor::from_name(name).unwrap()
}

#[test]
fn every_processor_from_gfx8_on_decodes_in_each_of_its_wave_sizes() {
    for processor in Processor::all() {
        let name = processor.to_string();
        let has_tables = !name.starts_with("gfx6") && !name.starts_with("gfx7");
        for wave in [WaveSize::Wave32, WaveSize::Wave64] {
            let expected = match (has_tables, processor.wave_sizes().contains(&wave)) {
                (false, _) => Some(Unsupported::Processor(processor)),
                (true, false) => Some(Unsupported::WaveSize(processor, wave)),
                (true, true) => None,
            };
            assert_eq!(Decoder::new(processor, wave).err(), expected);
        }
        assert_eq!(Processor::from_name(&name.to_uppercase()), Some(processor));
    }
}

#[test]
fn gfx940_and_gfx941_decode_as_gfx942() {
    for name in ["gfx940", "gfx941"] {
        assert_eq!(
            decoder(name, 64).decode(&bytes("0271047e")).unwrap().to_string(),
            "v_mov_b64_e32 v[2:3], v[2:3]"
        );
    }
}

#[test]
fn a_processor_newer_than_its_name_survives() {
    let future = Processor::from_machine(0xf0);
    assert_eq!((future.name(), future.version(), future.machine()), (None, None, 0xf0));
    let error = Decoder::new(future, future.default_wave_size()).unwrap_err();
    assert_eq!(error.to_string(), "this build has no instruction tables for unknown-0xf0");
}

#[test]
fn generic_code_runs_on_the_members_of_its_group_alone() {
    for (code, device, runs) in [
        ("gfx9-generic", "gfx90c", true),
        ("gfx9-generic", "gfx90a", false),
        ("gfx9-4-generic", "gfx950", true),
        ("gfx10-3-generic", "gfx1036", true),
        ("gfx10-1-generic", "gfx1030", false),
        ("gfx11-generic", "gfx1151", true),
        ("gfx11-generic", "gfx1154", true),
        ("gfx11-generic", "gfx1170", false),
        ("gfx11-7-generic", "gfx1172", true),
        ("gfx12-generic", "gfx1250", false),
        ("gfx12-5-generic", "gfx1251", true),
        ("gfx13-generic", "gfx1310", true),
        ("gfx1100", "gfx1100", true),
        ("gfx1100", "gfx11-generic", false),
    ] {
        assert_eq!(named(code).runs_on(named(device)), runs, "{code} on {device}");
    }
    let versions =
        ["gfx90a", "gfx1031", "gfx10-3-generic", "gfx12-generic"].map(|name| named(name).version());
    assert_eq!(versions, [(9, 0), (10, 3), (10, 3), (12, 0)].map(Some));
}
