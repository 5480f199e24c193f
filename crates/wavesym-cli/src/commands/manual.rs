//! `wavesym completions` and `wavesym man`, both made from the arguments' own descriptions.

use std::io::Write;

use anyhow::Result;
use clap::Arg;
use clap_complete::Shell;
use clap_mangen::Man;

use crate::console::Console;

#[derive(clap::Args)]
pub(crate) struct Completions {
    /// The shell that will load it
    shell: Shell,
}

pub(super) fn completions(args: &Completions, console: &mut Console) -> Result<()> {
    // The generator panics if its writer fails, as a closed pipe does.
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut crate::command(), "wavesym", &mut script);
    Ok(console.write_all(&script)?)
}

/// One page for everything: the options that all commands share, then a section for each.
pub(super) fn man(console: &mut Console) -> Result<()> {
    let mut wavesym = crate::command().disable_help_subcommand(true);
    wavesym.build();
    let page = Man::new(wavesym.clone());
    page.render_title(console)?;
    page.render_name_section(console)?;
    page.render_synopsis_section(console)?;
    page.render_options_section(console)?;
    for command in wavesym.get_subcommands() {
        let name = format!("wavesym {}", command.get_name());
        let is_shared = |arg: &Arg| arg.is_global_set() || arg.get_id() == "help";
        let hide_shared = |arg: Arg| if is_shared(&arg) { arg.hide(true) } else { arg };
        let page = Man::new(command.clone().mut_args(hide_shared));
        let mut sections = Vec::new();
        page.render_synopsis_section(&mut sections)?;
        page.render_description_section(&mut sections)?;
        if !command.get_arguments().all(is_shared) {
            page.render_options_section(&mut sections)?;
        }
        let subsections = String::from_utf8(sections)?.replace("\n.SH ", "\n.SS ");
        write!(console, ".SH \"{}\"\n{subsections}", name.to_uppercase())?;
    }
    let exit_status = wavesym.get_after_help().unwrap_or_default();
    Ok(writeln!(console, ".SH NOTES\n{exit_status}")?)
}
