//! The names under which GPUs are sold, from AMD's table of specifications and LLVM's of processors.

use alloc::string::String;

use wavesym_isa::Processor;

/// Each processor and its products, in lower case and without brands or spaces.
const PRODUCTS: &[(&str, &[&str])] = &[
    ("gfx803", &["mi6", "mi8"]),
    ("gfx900", &["mi25", "vega56", "vega64"]),
    ("gfx906", &["mi50", "mi60", "vii"]),
    ("gfx908", &["mi100"]),
    ("gfx90a", &["mi200", "mi210", "mi250", "mi250x"]),
    ("gfx942", &["mi300", "mi300a", "mi300x", "mi325x"]),
    ("gfx950", &["mi350x", "mi355x"]),
    ("gfx1010", &["5700", "5700xt"]),
    ("gfx1011", &["v520"]),
    ("gfx1012", &["5500", "5500xt", "w5500"]),
    ("gfx1030", &["6800", "6800xt", "6900xt", "6950xt", "v620", "w6800"]),
    ("gfx1031", &["6700", "6700xt", "6750xt"]),
    ("gfx1032", &["6600", "6600xt", "6650xt", "w6600"]),
    ("gfx1100", &["7900gre", "7900xt", "7900xtx", "w7800", "w7900"]),
    ("gfx1101", &["7700", "7700xt", "7800xt", "v710", "w7700"]),
    ("gfx1102", &["7600", "7600xt"]),
    ("gfx1200", &["9060", "9060xt"]),
    ("gfx1201", &["9070", "9070gre", "9070xt"]),
];
/// What may come before a model, in this order.
const BRANDS: [&str; 5] = ["amd", "radeon", "instinct", "pro", "rx"];

/// The processor of a product such as `MI300X` or `Radeon RX 7900 XTX`.
pub(crate) fn processor_of(product: &str) -> Option<Processor> {
    let letters: String = product.to_ascii_lowercase().replace([' ', '-', '_'], "");
    let model =
        BRANDS.iter().fold(&*letters, |rest, brand| rest.strip_prefix(brand).unwrap_or(rest));
    let (name, _) = PRODUCTS.iter().find(|(_, models)| models.contains(&model))?;
    Processor::from_name(name)
}
