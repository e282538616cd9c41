//! The results as an SVG: a bar for each target, from the peer's speed to ours, on a logarithmic axis.

use super::Results;
use super::summary::means;

const ROW: f64 = 17.0;
const TOP: f64 = 62.0;
const PLOT_WIDTH: f64 = 400.0;
/// On the right of the bars, for their figures.
const MARGIN: f64 = 130.0;
/// An upper estimate, at the chart's font size.
const LETTER_WIDTH: f64 = 6.8;
/// Longer bars end at the axis's end.
const RATIO_LIMITS: (f64, f64) = (0.125, 8.0);

const STYLE: &str = "text { font: 12px sans-serif; fill: #222 } .strong { font-weight: bold } .end { text-anchor: end } \
    .middle { text-anchor: middle } .met { fill: #2b6cb0 } .missed { fill: #d9480f } line { stroke: #ddd } \
    .even { stroke: #666 } .target { stroke: #000; stroke-width: 2 }";

enum Row<'a> {
    Heading(&'a str),
    Bar { label: String, ratio: f64, target: f64, is_met: bool, is_mean: bool },
}

impl Results {
    /// `None` if no case has a target.
    pub fn chart(&self) -> Option<String> {
        let mut rows = Vec::new();
        for (device, comparisons) in self.by_device() {
            let cases = comparisons.iter().filter_map(|case| {
                let label = format!("{} / {}", case.case, case.peer);
                Some(Row::Bar { label, ratio: case.ratio, target: case.target?, is_met: case.is_met(), is_mean: false })
            });
            let means = means(&comparisons).into_iter().filter_map(|mean| {
                let label = format!("{}, geometric mean of {} / {}", mean.family, mean.count, mean.least.peer);
                Some(Row::Bar { label, ratio: mean.mean, target: mean.target?, is_met: mean.is_met(), is_mean: true })
            });
            let bars: Vec<_> = means.chain(cases).collect();
            if !bars.is_empty() {
                rows.push(Row::Heading(device));
                rows.extend(bars);
            }
        }
        (!rows.is_empty()).then(|| draw(&rows))
    }
}

fn draw(rows: &[Row]) -> String {
    let (mut least, mut most, mut letters) = (0.5f64, 2.0f64, 40);
    for row in rows {
        if let Row::Bar { label, ratio, target, .. } = row {
            (least, most) = (least.min(ratio.min(*target)), most.max(ratio.max(*target)));
            letters = letters.max(label.chars().count());
        }
    }
    let (first, last) = (least.max(RATIO_LIMITS.0).log2().floor(), most.min(RATIO_LIMITS.1).log2().ceil());
    let left = (letters as f64 * LETTER_WIDTH).ceil() + 20.0;
    let x = |ratio: f64| (left + PLOT_WIDTH * (ratio.log2().clamp(first, last) - first) / (last - first)).round();
    let (width, bottom) = (left + PLOT_WIDTH + MARGIN, TOP + ROW * rows.len() as f64);

    let mut parts = vec![
        format!(
            r#"<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{0}" viewBox="0 0 {width} {0}">"#,
            bottom + 24.0
        ),
        format!(r##"<style>{STYLE}</style><rect width="100%" height="100%" fill="#fff"/>"##),
        text(10.0, 20.0, "strong", "The speed of cl-runtime over each peer's"),
        text(10.0, 37.0, "", "Further right is faster. A black mark is the target, and an orange bar misses it."),
    ];
    for ratio in (first as i32..=last as i32).map(|power| 2f64.powi(power)) {
        parts.push(vertical(x(ratio), TOP, bottom, if ratio == 1.0 { "even" } else { "" }));
        parts.extend([TOP - 5.0, bottom + 15.0].map(|y| text(x(ratio), y, "middle", &format!("{ratio} x"))));
    }
    for (index, row) in rows.iter().enumerate() {
        let top = TOP + ROW * index as f64;
        let baseline = top + ROW - 4.0;
        match *row {
            Row::Heading(device) => parts.push(text(10.0, baseline, "strong", device)),
            Row::Bar { ref label, ratio, target, is_met, is_mean } => {
                let (start, length) = (x(ratio).min(x(1.0)), (x(ratio) - x(1.0)).abs().max(2.0));
                let (class, note) = if is_met { ("met", "") } else { ("missed", " missed") };
                parts.extend([
                    text(left - 10.0, baseline, if is_mean { "end strong" } else { "end" }, label),
                    format!(
                        r#"<rect class="{class}" x="{start}" y="{}" width="{length}" height="{}"/>"#,
                        top + 3.0,
                        ROW - 6.0
                    ),
                    vertical(x(target), top + 1.0, top + ROW - 1.0, "target"),
                    text(left + PLOT_WIDTH + 10.0, baseline, class, &format!("{ratio:.2}{note}")),
                ]);
            }
        }
    }
    parts.join("\n") + "\n</svg>\n"
}

fn text(x: f64, y: f64, class: &str, words: &str) -> String {
    let words = words.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace(char::is_control, " ");
    format!(r#"<text class="{class}" x="{x}" y="{y}">{words}</text>"#)
}

fn vertical(x: f64, top: f64, bottom: f64, class: &str) -> String {
    format!(r#"<line class="{class}" x1="{x}" x2="{x}" y1="{top}" y2="{bottom}"/>"#)
}
