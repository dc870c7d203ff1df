//! Drawing a PDF's pages, each in a process of its own.
//!
//! A few bytes of PDF can ask for any amount of memory or time, and the renderer sets no limit.

use std::io::{self, Read, Write};
use std::path::PathBuf;
use std::process::{self, Stdio};
use std::sync::OnceLock;
use std::time::Duration;
use std::{env, thread};

use anyhow::{Context, Result, bail, ensure};
use hayro::hayro_syntax::Pdf;
use hayro::vello_cpu::color::palette::css::WHITE;
use hayro::{PixmapSettings, RenderCache, RenderSettings};

const ARGUMENT: &str = "--draw-page";
/// The pixels along a page's longer side, whatever its size.
const PAGE_PIXELS: f32 = 2200.0;
const MOST_BYTES: u64 = 1 << 30;
const MOST_TIME: Duration = Duration::from_secs(60);
/// The exit status with which the process says why it drew nothing.
const REFUSED: i32 = 2;

/// This program, once it is known to draw when asked.
static PROGRAM: OnceLock<PathBuf> = OnceLock::new();

/// Call this first in `main`, and the desk shows a PDF's own pages as well as its text.
///
/// The desk then starts this program again for each page. In that process, it draws and exits.
pub fn draw_if_asked() {
    let mut arguments = env::args_os().skip(1);
    if arguments.next().is_some_and(|first| first == ARGUMENT) {
        let number = arguments.next().and_then(|number| number.to_str()?.parse().ok());
        thread::spawn(|| {
            thread::sleep(MOST_TIME);
            exit_with(&format!("it takes more than {MOST_TIME:?}"))
        });
        match draw_standard_input(number.unwrap_or(0)) {
            Ok(()) => process::exit(0),
            Err(why) => exit_with(&why.to_string()),
        }
    }
    if let Ok(program) = env::current_exe() {
        PROGRAM.get_or_init(|| program);
    }
}

fn exit_with(why: &str) -> ! {
    eprint!("{why}");
    process::exit(REFUSED)
}

fn draw_standard_input(number: usize) -> Result<()> {
    #[cfg(unix)]
    for (resource, most) in [(rlimit::Resource::DATA, MOST_BYTES), (rlimit::Resource::CORE, 0)] {
        // This fails where the limit is lower already, or where the system has none.
        let _ = resource.set(most, most);
    }
    let mut bytes = Vec::new();
    io::stdin().read_to_end(&mut bytes)?;
    let pdf = Pdf::new(bytes).ok().context("the file is not a readable PDF")?;
    let page = number.checked_sub(1).and_then(|index| pdf.pages().get(index));
    let page = page.context("the PDF has no such page")?;
    let (width, height) = page.render_dimensions();
    let scale = PAGE_PIXELS / width.max(height);
    let size = PixmapSettings { x_scale: scale, y_scale: scale, bg_color: WHITE };
    let (cache, settings) = (RenderCache::new(), RenderSettings::default());
    let png = hayro::render(page, &cache, &Default::default(), &settings, &size).into_png()?;
    io::stdout().write_all(&png)?;
    Ok(io::stdout().flush()?)
}

/// The width and height of each page that can be drawn, in points. The PDF must be one that
/// `pk_documents` has read, since that bounds what opening it takes.
pub(crate) fn page_sizes(pdf: &[u8]) -> Vec<(f32, f32)> {
    let pdf = PROGRAM.get().and_then(|_| Pdf::new(pdf.to_vec()).ok());
    pdf.iter().flat_map(|pdf| pdf.pages().iter()).map(|page| page.render_dimensions()).collect()
}

/// A page, counted from 1, as a PNG image. It blocks.
pub(crate) fn page(pdf: &[u8], number: usize) -> Result<Vec<u8>> {
    let mut drawer = process::Command::new(PROGRAM.get().context("this desk draws no pages")?)
        .args([ARGUMENT, &number.to_string()])
        .env_clear()
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .context("cannot start the process that draws pages: restart the desk")?;
    // If it dies before it has read all, its status says so.
    let _ = drawer.stdin.take().map(|mut input| input.write_all(pdf));
    let drawn = drawer.wait_with_output()?;
    if drawn.status.code() == Some(REFUSED) {
        bail!("page {number} was not drawn: {}", String::from_utf8_lossy(&drawn.stderr));
    }
    ensure!(
        drawn.status.success(),
        "page {number} was not drawn: it is damaged, or needs more than {} GB of memory",
        MOST_BYTES >> 30
    );
    Ok(drawn.stdout)
}
