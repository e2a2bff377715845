from worldloom.universe import load, read_pack
from worldloom_studio.models.inspect.timeline import Timeline
from worldloom_studio.models.record import criteria, trim
from worldloom_studio.models.workspace.document import Document


def test_a_clip_always_has_a_step_and_the_whole_episode_is_no_clip():
    timeline = Timeline(last_index=10)
    trim.set_clip_start(timeline, 4)
    trim.drag_handle(timeline, 1, 2)
    assert (timeline.clip, timeline.index) == ((4, 5), 5)
    trim.set_clip_start(timeline, 10)
    assert timeline.clip == (9, 10)
    trim.set_clip_end(timeline, 3)
    assert timeline.clip == (0, 3)
    trim.drag_handle(timeline, 1, 99)
    assert timeline.clip is None


def test_playing_stays_within_the_clip():
    timeline = Timeline(last_index=10, speed=1, playing=True, clip=(3, 6))
    trim.seek_into_clip(timeline)
    for seconds, state in ((2.5, (6, True)), (1, (6, False))):
        timeline.advance(seconds)
        trim.stop_at_end(timeline)
        assert (timeline.index, timeline.playing) == state


def test_switching_recording_on_keeps_something_and_is_one_step_to_undo(write_pack):
    document = Document(read_pack(write_pack()))
    criteria.set_recording_enabled(document, True)
    assert criteria.records_anything(load(document.source).training.recording)
    document.undo()
    assert not document.unsaved_files


def test_a_criterion_is_edited_in_the_spelling_that_the_pack_uses(write_pack):
    document = Document(read_pack(write_pack(training="recording: {criteria: {stage_transitions: {lookback: 3}}}")))
    transitions = criteria.CRITERIA[1]
    criteria.set_criterion_enabled(document, transitions, True)
    recording = criteria.recording_of(document)
    assert (recording.enabled, recording.criteria.periodic.enabled) == (True, False)
    assert transitions.keys(recording) == ["lookback", "record_after"]
