import pytest
from PySide6.QtCore import Qt, QUrl
from PySide6.QtGui import QTextDocument

from tdgui.gui import theme
from tdgui.gui.manual import pages
from tdgui.gui.manual.view import Manual


@pytest.fixture
def manual(qtbot):
    manual = Manual(None)
    qtbot.addWidget(manual)
    manual.present(None)
    return manual


def follow(qtbot, browser, words):
    """Clicks the link that has these words."""
    assert browser.find(words)
    cursor = browser.textCursor()
    cursor.setPosition(cursor.selectionStart() + 1)
    browser.setTextCursor(cursor)
    qtbot.mouseClick(browser.viewport(), Qt.MouseButton.LeftButton, pos=browser.cursorRect().center())


def titles(manual):
    items = [manual.list.item(place) for place in range(manual.list.count())]
    return [item.text().strip() for item in items if item.flags() & Qt.ItemFlag.ItemIsSelectable]


def test_help_opens_it_and_it_follows_the_theme(user):
    user.qtbot.waitUntil(user.window.isActiveWindow)
    user.qtbot.keyClick(user.window, Qt.Key.Key_F1)
    manual = user.window.findChild(Manual)
    assert manual.isVisible() and manual.browser.toPlainText().startswith("The tdgui manual")

    user.menu("Help", "Your own task")
    assert user.window.findChildren(Manual) == [manual]
    assert manual.browser.toPlainText().startswith("Your own task")

    user.menu("View", "Dark theme")
    assert theme.THEMES["dark"].inset in manual.browser.toHtml()
    assert theme.THEMES["light"].inset not in manual.browser.toHtml()
    manual.close()
    user.menu("View", "Dark theme")
    user.menu("Help", "Manual")
    assert theme.THEMES["dark"].inset not in manual.browser.toHtml()
    user.window.close()
    assert not manual.isVisible()


def test_links_lead_to_pages_and_headings_and_back(qtbot, manual):
    browser = manual.browser
    follow(qtbot, browser, "Off-policy learning")
    assert manual.list.currentItem().text().strip() == "Off-policy learning"

    follow(qtbot, browser, "predict V instead")
    top = browser.cursorForPosition(browser.viewport().rect().topLeft()).block()
    assert manual.page == "algorithms.md"
    assert "Prediction" in (top.text(), top.next().text())

    manual.back.click()
    assert manual.page == "off-policy.md" and manual.forward.isEnabled()
    manual.back.click()
    assert manual.page == "index.md" and not manual.back.isEnabled()


def test_pictures_and_code_are_shown(manual):
    manual.open("write-an-algorithm.md")
    picture = manual.browser.document().resource(
        QTextDocument.ResourceType.ImageResource, QUrl("images/algorithm-step.png")
    )
    assert 500 < picture.width() <= manual.browser.viewport().width()
    assert "    Q[state, action] += alpha * (target - Q[state, action])\n" in manual.browser.toPlainText()
    assert manual.browser.horizontalScrollBar().maximum() == 0


def test_search_lists_the_pages_with_the_words_and_finds_them(qtbot, manual):
    manual.search.setText("splitmix64")
    assert "Built-in algorithms" in titles(manual) and "Grids" not in titles(manual)
    qtbot.keyClick(manual.search, Qt.Key.Key_Return)
    assert manual.browser.textCursor().selectedText() == "SplitMix64"

    manual.search.setText("no such words")
    qtbot.keyClick(manual.search, Qt.Key.Key_Return)
    assert titles(manual) == [] and manual.no_match.isVisible()

    manual.search.clear()
    assert len(titles(manual)) == len(list(pages.FOLDER.glob("*.md")))
