//! Targets, from headers and from text.

use wavesym_object::{CodeObject, Target, TargetError};

use crate::support::fixture;

#[test]
fn flags_mean_what_their_version_says() {
    let mut bytes = fixture("objects/countdown-gfx90a.co");
    for (abi, version, flags, expected) in [
        ([64, 4], Some(6), 0x0100_0054, "gfx11-generic"),
        ([64, 3], Some(5), 0x54c, "gfx942"),
        ([64, 2], Some(4), 0xe3f, "gfx90a:sramecc+:xnack-"),
        ([64, 2], Some(4), 0xb3f, "gfx90a:sramecc-:xnack+"),
        ([64, 1], Some(3), 0x12f, "gfx906:sramecc-:xnack+"),
        ([64, 1], Some(3), 0x230, "gfx908:sramecc+:xnack-"),
        ([64, 1], Some(3), 0x02c, "gfx900:xnack-"),
        ([64, 1], Some(3), 0x02a, "gfx803"),
        ([64, 0], Some(2), 0x12c, "gfx900:xnack+"),
        ([65, 0], None, 0x036, "gfx1030"),
        ([64, 4], Some(6), 0x0ee, "unknown-0xee"),
    ] {
        bytes[7..9].copy_from_slice(&abi);
        bytes[48..52].copy_from_slice(&u32::to_le_bytes(flags));
        let object = CodeObject::parse(&bytes).unwrap();
        assert_eq!((object.version(), &*object.target().to_string()), (version, expected));
        assert_eq!(object.kernel_count(), 2);
    }
}

#[test]
fn the_best_fit_is_the_most_exact() {
    let parse = |text: &str| text.parse::<Target>().unwrap();
    let objects =
        ["gfx9-4-generic", "gfx942", "gfx942:xnack+", "gfx942:sramecc+:xnack-", "gfx90a:xnack-"];
    let best = |device| {
        let fits = objects.iter().filter_map(|name| Some((parse(name).fit(parse(device))?, *name)));
        fits.max().map(|(_, name)| name)
    };
    assert_eq!(best("gfx942"), Some("gfx942"));
    assert_eq!(best("gfx942:sramecc+:xnack+"), Some("gfx942:xnack+"));
    assert_eq!(best("gfx942:xnack-"), Some("gfx942:sramecc+:xnack-"));
    assert_eq!(best("gfx942:sramecc-:xnack-"), Some("gfx942"));
    assert_eq!(best("GFX950"), Some("gfx9-4-generic"));
    assert_eq!(best("gfx90a"), Some("gfx90a:xnack-"));
    assert_eq!(best("gfx90a:xnack+"), None);
    assert_eq!("gfx9000".parse::<Target>(), Err(TargetError::UnknownProcessor("gfx9000".into())));
}

#[test]
fn a_product_stands_for_its_processor() {
    for (product, target) in [
        ("MI300X", "gfx942"),
        ("AMD Instinct MI355X", "gfx950"),
        ("mi250x:xnack-", "gfx90a:xnack-"),
        ("Radeon RX 7900 XTX", "gfx1100"),
        ("rx-9070-xt", "gfx1201"),
        ("AMD Radeon PRO W7700", "gfx1101"),
    ] {
        assert_eq!(product.parse::<Target>().unwrap().to_string(), target);
    }
    assert_eq!("MI999".parse::<Target>(), Err(TargetError::UnknownProcessor("MI999".into())));
    assert!("MI300X:xnack".parse::<Target>().is_err());
}
