#pragma once

#include <absl/strings/string_view.h>

namespace hloscope {

// The report's style sheet, in the colours of Palette::Light. The class of a DiffState is its
// spelling, and sets the three tones that pills, signs and lines of text are drawn in.
inline constexpr absl::string_view kReportStyle = R"(
:root { --text: #1b2130; --muted: #6b7385; --line: #dfe3ea; --accent: #2563eb;
        --ink: #4a5468; --tint: #edf0f5; --mark: #dfe3ea; }
.changed { --ink: #b45309; --tint: #fef4de; }
.added, .same { --ink: #15803d; --tint: #e6f6eb; --mark: #b2e6c2; }
.removed, .different, .loss { --ink: #c62828; --tint: #fdeaea; --mark: #f8c2c2; }
.moved { --ink: #7443d6; --tint: #f1ebfe; --mark: #d9c9fb; }
body { font: 14px/1.5 Inter, system-ui, sans-serif; color: var(--text); background: #f5f6f8;
       max-width: 1280px; margin: 0 auto; padding: 28px 24px; overflow-wrap: anywhere; }
h1 { font-size: 21px; line-height: 1.3; font-weight: 600; margin: 0 0 10px; }
h2 { font-size: 14px; font-weight: 600; margin: 0; padding: 10px 16px; background: #eef2fe; }
h3 { font-size: 16px; font-weight: 600; margin: 32px 0 0; }
ol { margin: 0; padding: 4px 16px 4px 48px; }
ol li > code:first-child { font-weight: 600; }
ol li { display: list-item; margin: 8px 0; }
h2 code { font-size: 13px; font-weight: 600; }
h2 .pill { margin-left: 8px; background: #fff; }
.loss h2 { color: var(--ink); background: var(--tint); }
a { color: var(--accent); text-decoration: none; }
a:hover { text-decoration: underline; }
code, .text { font: 12px/21px 'JetBrains Mono', ui-monospace, monospace;
              font-variant-ligatures: none; }
p { margin: 10px 0; }
p > code { padding: 1px 3px; border-radius: 4px; background: #e9ecf2; }
body > p, header > p { max-width: 110ch; }
.quiet, footer { color: var(--muted); font-weight: 400; }
dl { display: grid; grid-template-columns: max-content 1fr; gap: 2px 14px; margin: 0 0 14px; }
dt { color: var(--muted); font-size: 11px; font-weight: 600; line-height: 21px;
     letter-spacing: .04em; text-transform: uppercase; }
dd { margin: 0; line-height: 0; }
.pill { display: inline-block; padding: 1px 10px; margin-right: 6px; border-radius: 12px;
        font-size: 12px; font-weight: 500; line-height: 22px; color: var(--ink);
        background: var(--tint); }
header, section { background: #fff; border: 1px solid var(--line); border-radius: 10px;
                  margin-bottom: 18px; overflow: hidden; }
header { padding: 18px 20px 10px; }
section > * + * { border-top: 1px solid var(--line); }
section > p { margin: 0; padding: 8px 16px; font-size: 13px; }
nav { padding: 10px 16px; columns: 290px; }
nav div { break-inside: avoid; }
nav span { margin-left: 8px; font-size: 12px; color: var(--ink); }
ul { list-style: none; margin: 0; padding: 8px 16px; font-size: 13px; }
li { display: grid; grid-template-columns: 18px 1fr 1fr; column-gap: 12px; padding: 3px 0; }
li > b { height: 18px; margin-top: 1px; border-radius: 9px; color: #fff; background: var(--ink);
         font-size: 12px; line-height: 17px; text-align: center; }
li.loss > span:first-of-type { color: var(--ink); }
li a { margin-right: 6px; }
table { border-collapse: collapse; font-size: 13px; }
section table { width: 100%; }
th { color: var(--muted); font-size: 11px; font-weight: 500; text-align: left; }
section th, section td { padding: 4px 16px; vertical-align: baseline; }
header th, header td { padding: 1px 18px 1px 0; font-size: 13px; }
.figure { text-align: right; white-space: nowrap; }
td.less { color: #15803d; }
td.more { color: #b45309; }
tr.loss a, tr.loss code { color: var(--ink); }
figure { margin: 0; background: #fcfcfd; position: relative; }
figure div { max-height: 860px; overflow: auto; }
figure svg { display: block; margin: auto; max-width: 100%; height: auto; }
figure label { position: absolute; top: 8px; right: 22px; padding: 1px 8px; border-radius: 6px;
               font-size: 12px; color: var(--muted); background: #fcfcfd; cursor: pointer; }
figure input { vertical-align: -2px; }
figure:has(:checked) svg { max-width: none; }
.text { padding: 6px 0; }
.text div { white-space: pre-wrap; padding: 0 16px 0 calc(16px + 6ch); text-indent: -6ch; }
.text div[class] { background: var(--tint); }
.text div.quiet { background: #f5f6f8; }
.text div:target { box-shadow: inset 3px 0 var(--accent); scroll-margin-top: 30vh; }
mark { color: inherit; background: var(--mark); border-radius: 3px; }
footer { font-size: 12px; text-align: center; }
@media print { body { background: none; } figure div { max-height: none; } label { display: none; } }
)";

}  // namespace hloscope
