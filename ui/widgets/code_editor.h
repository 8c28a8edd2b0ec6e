#pragma once

#include <QPlainTextEdit>
#include <QString>

namespace hloscope {

// Edits text of any line length. Qt lays a whole line out again at each key, so a long one is held
// as several, each but the last ending in a sign that it goes on. Nothing that leaves the editor
// has those signs.
class CodeEditor final : public QPlainTextEdit {
 public:
  CodeEditor();

  QString Text() const;
  // It can be undone if it replaces edits.
  void SetText(const QString& text);
  // Selects a stretch of Text(), and scrolls to it.
  void Select(qsizetype begin, qsizetype length);
  // Selects the next match after the cursor, going round the end. False if there is none.
  bool FindNext(const QString& words);

 protected:
  QMimeData* createMimeDataFromSelection() const override;
  void insertFromMimeData(const QMimeData* source) override;

 private:
  int PositionOf(qsizetype index) const;  // In the document, of a character of Text().
};

}  // namespace hloscope
