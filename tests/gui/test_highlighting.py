import random

from PySide6.QtGui import QTextCursor, QTextDocument

from tdgui.gui.code.editor import Editor
from tdgui.gui.code.highlighting import Highlighter

SOURCE = "def learn(Q, alpha=0.5):\n    return 'text'  # a comment\n\n" * 10
TYPED = ["\n", '"""', "#", "x = 1\n", "'", "if ", ""]


def coloured(text):
    document = QTextDocument(text)
    document.documentLayout()  # without one, a document does not report its edits
    highlighter = Highlighter(document)
    highlighter.refresh()
    return document, highlighter


def colours(document):
    blocks = map(document.findBlockByNumber, range(document.blockCount()))
    return [
        [(run.start, run.length, run.format.foreground().color().name()) for run in block.layout().formats()]
        for block in blocks
    ]


def test_edited_code_has_the_colours_that_it_would_have_if_opened(qapp):
    chance = random.Random(0)
    document, highlighter = coloured(SOURCE)
    assert any(colours(document))
    for _ in range(100):
        for _ in range(chance.randint(1, 3)):
            cursor = QTextCursor(document)
            cursor.setPosition(chance.randrange(document.characterCount()))
            cursor.movePosition(QTextCursor.MoveOperation.Right, QTextCursor.MoveMode.KeepAnchor, chance.randrange(6))
            cursor.insertText(chance.choice(TYPED))
            if chance.random() < 0.3:
                document.undo()
        highlighter.refresh()
        opened, _ = coloured(document.toPlainText())
        assert colours(document) == colours(opened)


def opened_at_its_end(qtbot, text):
    editor = Editor()
    qtbot.addWidget(editor)
    editor.show()
    editor.insertPlainText(text)
    qtbot.waitUntil(lambda: bool(colours(editor.document())[0]))
    editor.ensureCursorVisible()
    return editor


def test_colouring_a_long_text_again_leaves_it_scrolled_where_it_was(qtbot):
    editor = opened_at_its_end(qtbot, "x = 1  # a comment\n" * 20 + "y\n" * 1000)
    before = colours(editor.document())[-2]
    place = editor.verticalScrollBar().value()
    QTextCursor(editor.document()).insertText('"""')
    qtbot.waitUntil(lambda: colours(editor.document())[-2] != before)
    assert editor.verticalScrollBar().value() == place > 0


def test_the_margin_has_room_for_a_line_number_in_the_thousands(qtbot):
    editor = opened_at_its_end(qtbot, "x = 1\n" * 1000)
    assert editor.viewport().x() >= editor.fontMetrics().horizontalAdvance("1000") + 6
