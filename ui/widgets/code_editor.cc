#include "ui/widgets/code_editor.h"

#include <QMimeData>
#include <QStringTokenizer>
#include <QTextBlock>

#include "ui/theme/theme.h"

namespace hloscope {
namespace {

constexpr qsizetype kLongestLine = 1000;
constexpr qsizetype kPiece = 120;  // Of a longer one.
constexpr QStringView kSoftBreak = u"↩\n";

QString WithSoftBreaks(const QString& text) {
  QString broken;
  broken.reserve(text.size());
  for (QStringView line : qTokenize(text, u'\n')) {
    if (line.endsWith(u'\r')) line.chop(1);
    const bool is_long = line.size() > kLongestLine;
    while (is_long && line.size() > kPiece) {
      qsizetype end = line.first(kPiece).lastIndexOf(u' ') + 1;
      if (end < kPiece / 2) end = kPiece - line[kPiece].isLowSurrogate();
      broken.append(line.first(end)).append(kSoftBreak);
      line = line.sliced(end);
    }
    broken.append(line);
    // A line that ends in the sign itself goes on with nothing.
    if (line.endsWith(kSoftBreak.front())) broken.append(kSoftBreak);
    broken.append(u'\n');
  }
  broken.chop(1);
  return broken;
}

QString WithoutSoftBreaks(QString raw) {
  return raw.replace(QChar::ParagraphSeparator, u'\n')
      .replace(QChar::LineSeparator, u'\n')
      .replace(kSoftBreak.toString(), QString());
}

}  // namespace

CodeEditor::CodeEditor() {
  setFont(CodeFont());
  setFrameShape(NoFrame);
  setLineWrapMode(NoWrap);
}

QString CodeEditor::Text() const { return WithoutSoftBreaks(document()->toRawText()); }

void CodeEditor::SetText(const QString& text) {
  if (document()->isModified()) {
    selectAll();
    insertPlainText(WithSoftBreaks(text));
  } else {
    setPlainText(WithSoftBreaks(text));
  }
  moveCursor(QTextCursor::Start);
  document()->setModified(false);
}

int CodeEditor::PositionOf(qsizetype index) const {
  for (QTextBlock block = document()->begin(); block.isValid(); block = block.next()) {
    const bool goes_on =
        document()->characterAt(block.position() + block.length() - 2) == kSoftBreak.front();
    const qsizetype length = block.length() - (goes_on ? kSoftBreak.size() : 0);
    if (index < length) return block.position() + static_cast<int>(index);
    index -= length;
  }
  return document()->characterCount() - 1;
}

void CodeEditor::Select(qsizetype begin, qsizetype length) {
  QTextCursor cursor(document());
  cursor.setPosition(PositionOf(begin));
  cursor.setPosition(PositionOf(begin + length), QTextCursor::KeepAnchor);
  setTextCursor(cursor);
  centerCursor();
}

bool CodeEditor::FindNext(const QString& words) {
  const QString text = Text();
  const qsizetype from =
      WithoutSoftBreaks(document()->toRawText().left(textCursor().selectionEnd())).size();
  qsizetype found = text.indexOf(words, from, Qt::CaseInsensitive);
  if (found < 0) found = text.indexOf(words, 0, Qt::CaseInsensitive);
  if (found >= 0) Select(found, words.size());
  return found >= 0;
}

QMimeData* CodeEditor::createMimeDataFromSelection() const {
  auto* data = new QMimeData;
  data->setText(WithoutSoftBreaks(textCursor().selectedText()));
  return data;
}

void CodeEditor::insertFromMimeData(const QMimeData* source) {
  if (!source->hasText()) return;
  insertPlainText(WithSoftBreaks(source->text()));
  ensureCursorVisible();
}

}  // namespace hloscope
