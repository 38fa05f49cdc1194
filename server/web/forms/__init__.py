"""The one way in which every form is handled.

A form is carried out once, however often it is sent. What came of it is kept as a receipt, and the browser is sent to a
page that shows the receipt: a message, or the form again with its mistakes marked, or a question before a destructive
step. So a reload never repeats anything.
"""
