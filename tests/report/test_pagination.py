from markupsafe import Markup

from explain.report.pagination import Pagination


def test_a_trial_marks_a_block_and_leaves_its_html_alone():
    block = Markup('<p class="note">a &lt; b</p>')
    assert Pagination().marked(block) == '<p id="block-0" class="note">a &lt; b</p>'
