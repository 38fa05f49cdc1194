"""`arena practice`."""

from collections.abc import Iterator
from typing import Annotated

import typer

from agent_sdk.client.http import competition_path
from agent_sdk.core.documents.story import Cell, ScoreSection, Section, format_cell
from agent_sdk.core.errors import UsageError
from agent_sdk.core.figures.digits import USUAL_DECIMALS
from agent_sdk.core.text import count
from server.cli.student.course.submit import Login, await_verdict, send_files, verdict_lines, warn_if_late, whose
from server.cli.terminal import course_game, options, output, remote
from server.cli.terminal.faults import explanation, mistake
from server.cli.terminal.lineup import NamedAgent, load_game_code
from server.cli.terminal.remote import ApiClient
from server.wire.competitions import CompetitionInfo
from server.wire.practice import MAX_PRACTICE_GAMES, PracticeDetail, PracticeList
from server.wire.submissions import SubmissionInfo


def _follow(api: ApiClient, practice: PracticeDetail) -> PracticeDetail:
    if not practice.going:
        return practice
    output.notice(
        f"Practice {practice.id} is under way. It goes on after Ctrl-C; `arena practice --show {practice.id}` "
        "comes back to it."
    )
    with output.progress("Practising") as advance:
        while practice.going:
            path = f"/practices/{practice.id}"
            practice = next(remote.follow(api, PracticeDetail, path, every=practice.ask_again_in))
            advance(int(100 * practice.progress), 100, practice.so_far or "")
    return practice


def _figures(practice: PracticeDetail) -> Iterator[Section | str]:
    assert practice.lead is not None
    decimals = practice.decimals
    yield f"{practice.basis} Its mean was {format_cell(practice.mean, decimals)}."
    if practice.difference is not None and practice.lead_change is not None:
        difference = output.interval(practice.difference, practice.margin, decimals)
        yield f"Difference from version {practice.version}: {difference}"
        yield f"Verdict: {practice.outcome}."
        change = output.interval(practice.lead_change, practice.lead_change_margin, decimals)
        yield f"Change in lead, which is what ranks: {change}"
    else:
        yield "You have no playing version to measure it against."
    yield f"Lead over the median agent: {output.interval(practice.lead, practice.lead_margin, decimals)}"
    yield f"Ranks that it could well have: {practice.ranks}\n"
    if practice.baselines:
        rows: list[list[Cell]] = [[it.baseline, it.difference, it.margin, it.verdict] for it in practice.baselines]
        yield ScoreSection("", ["Baseline", "Difference", "Margin", "Verdict"], rows, decimals=decimals)


def _told(practice: PracticeDetail, competition: CompetitionInfo) -> Iterator[Section | str]:
    yield f"Practice {practice.id} in {competition.name}: {practice.name or 'the candidate'}"
    if practice.note:
        yield practice.note
    if practice.mean is not None:
        yield from _figures(practice)
    if practice.kept and not practice.broken:
        rows: list[list[Cell]] = [
            [each.id, each.seat, each.score, each.version_score, each.fault.kind if each.fault else None]
            for each in practice.kept
        ]
        note = f"To see why: arena replay {practice.kept[0].id}"
        title = f"Games with a fault ({count(practice.faults, 'fault')} in all), and the worst of the rest"
        columns = ["Game", "Seat", "Score", "Version's score", "Fault"]
        yield Section(title if practice.faults else "Its worst games", columns, rows, [note])
    for each in {mistake(each.fault): each for each in reversed(practice.kept) if each.fault}.values():
        where = [] if practice.broken else [f"In {each.id}:"]
        yield "\n".join((*where, *explanation(each.fault, each.output), ""))
    yield practice.allowance.sentence(competition.timezone)
    if practice.submitted_as:
        yield f"These files are submitted already, as version {practice.submitted_as}."
    elif practice.worth_submitting and practice.why_no_upload:
        yield f"These files can't be submitted: {practice.why_no_upload}."
    elif practice.worth_submitting:
        yield f"To submit these very files: arena practice --submit {practice.id}"


def _list(api: ApiClient, competition: CompetitionInfo, login: str | None, *, as_json: bool) -> None:
    listed = api.get(PracticeList, f"{competition_path(competition.name)}/practices", login=login)
    rows: list[list[Cell]] = [
        [
            *(str(each.id), output.when(each.created_at, competition.timezone), each.name, each.games),
            *(each.difference, each.margin, each.outcome, each.ranks, each.faults),
        ]
        for each in listed.practices
    ]
    columns = ["Practice", "Sent", "Agent", "Games", "Difference", "Margin", "Verdict", "Ranks", "Faults"]
    notes = [
        f"For the whole answer: arena practice --show {rows[0][0]}" if rows else "You have no practice yet.",
        listed.allowance.sentence(competition.timezone),
    ]
    decimals = max((each.decimals for each in listed.practices), default=USUAL_DECIMALS)
    output.report(as_json, listed, ScoreSection(f"Practices in {competition.name}", columns, rows, notes, decimals))


def _submit(api: ApiClient, practice: PracticeDetail, login: str | None, *, as_json: bool) -> bool:
    competition = remote.choose_competition(api, practice.competition)
    warn_if_late(api, competition, login)
    sent = api.call(SubmissionInfo, "POST", f"/practices/{practice.id}/submit")
    submission = await_verdict(api, competition, sent, login)
    output.report(as_json, submission, *verdict_lines(submission, competition))
    return submission.verdict == "accepted"


def _id_option(name: str, words: str) -> typer.models.OptionInfo:
    option: typer.models.OptionInfo = typer.Option(name, metavar="ID", min=1, help=words)
    return option


def practice(
    agent: Annotated[str | None, typer.Argument(metavar="AGENT", help="The file or folder to try.")] = None,
    competition: options.Competition = None,
    games: Annotated[
        int | None,
        typer.Option(
            min=1,
            max=MAX_PRACTICE_GAMES,
            help="Games, or passes of a round robin. By default five times what `compare` plays, if your time lasts.",
        ),
    ] = None,
    listing: Annotated[bool, typer.Option("--list", help="List your earlier practices.")] = False,
    show: Annotated[int | None, _id_option("--show", "Wait for a practice, and show its answer.")] = None,
    stop: Annotated[int | None, _id_option("--stop", "End a practice, and answer from what it has played.")] = None,
    submit: Annotated[int | None, _id_option("--submit", "Submit the files that a practice tried.")] = None,
    game: options.GameCode = None,
    login: Login = None,
    as_json: options.Json = False,
) -> None:
    """Try an agent against today's class, beside your playing version. It changes no table."""
    if sum(map(bool, (agent, listing, show, stop, submit))) != 1:
        raise UsageError("give an AGENT to try, or else one of --list, --show ID, --stop ID and --submit ID")
    load_game_code(game)
    with remote.connect(staff=login is not None) as api:
        if listing:
            return _list(api, remote.choose_competition(api, competition, "upload"), login, as_json=as_json)
        if agent:
            chosen = remote.choose_competition(api, competition, "upload")
            course_game.check_game(chosen)
            files, main = NamedAgent.find(agent).bundle(chosen.game)
            query = {"main": main} | whose(login) | ({"games": str(games)} if games else {})
            found = send_files(api, PracticeDetail, chosen, "practices", files, query)
        elif stop:
            found = api.call(PracticeDetail, "POST", f"/practices/{stop}/stop")
        else:
            found = api.get(PracticeDetail, f"/practices/{show or submit}")
        if submit:
            raise typer.Exit(0 if _submit(api, found, login, as_json=as_json) else 1)
        found = _follow(api, found)
        output.report(as_json, found, *_told(found, remote.choose_competition(api, found.competition)))
    raise typer.Exit(1 if found.faults or found.status == "failed" or (found.mean is None and not stop) else 0)
