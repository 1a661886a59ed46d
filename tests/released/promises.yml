# What commit 8b4d1b2 released, as surface.py describes it.
python_api:
  names: [Base, Check, Diagnostic, Drift, KbgenError, Record, RecordResult, Report, __version__,
    build, drift, load, validate, verify]
  functions:
    build:
      by position: [base, out]
      by name: [base, out, keep_going, strict, offline, repos, archive]
      must be given: [base]
      defaults: {out: None, keep_going: 'False', strict: 'False', offline: 'False', repos: None,
        archive: None}
    drift:
      by position: [base, to]
      by name: [base, to, all_releases, offline, repos]
      must be given: [base]
      defaults: {to: (), all_releases: 'False', offline: 'False', repos: None}
    load:
      by position: [path, files]
      by name: [path, files]
      must be given: []
      defaults: {path: '''.''', files: ()}
    validate:
      by position: [base]
      by name: [base]
      must be given: [base]
      defaults: {}
    verify:
      by position: [base]
      by name: [base, offline, repos, archive]
      must be given: [base]
      defaults: {offline: 'False', repos: None, archive: None}
  classes:
    Base:
      constructor:
        by position: [root, config, config_lines, config_ok, records, files, selected, problems,
          may_be_empty]
        by name: [root, config, config_lines, config_ok, records, files, selected, problems,
          may_be_empty]
        must be given: [root, config, config_lines, config_ok, records, files, selected, problems]
        defaults: {may_be_empty: 'False'}
      attributes: [config, config_lines, config_ok, files, may_be_empty, problems, records,
        root, selected]
      methods:
        of_sources:
          by position: [self, names]
          by name: [self, names]
          must be given: [self, names]
          defaults: {}
        only:
          by position: [self, records, may_be_empty]
          by name: [self, records, may_be_empty]
          must be given: [self, records]
          defaults: {may_be_empty: 'False'}
        record_id:
          by position: [self, name]
          by name: [self, name]
          must be given: [self, name]
          defaults: {}
    Check:
      constructor:
        by position: [finding, kind, target, status, line, message, hint, basis, source, commit,
          package, partial, citation, excerpt, search]
        by name: [finding, kind, target, status, line, message, hint, basis, source, commit,
          package, partial, citation, excerpt, search]
        must be given: [finding, kind, target, status, line, message]
        defaults: {hint: None, basis: None, source: None, commit: None, package: None, partial: 'False',
          citation: None, excerpt: None, search: None}
      attributes: [basis, citation, commit, excerpt, finding, hint, kind, line, message, package,
        partial, search, source, status, target]
      methods: {}
    Diagnostic:
      constructor:
        by position: [rule, severity, file, line, message, hint, finding, ignored]
        by name: [rule, severity, file, line, message, hint, finding, ignored]
        must be given: [rule, severity, file, line, message]
        defaults: {hint: None, finding: None, ignored: None}
      attributes: [file, finding, hint, ignored, line, message, rule, severity]
      methods: {}
    Drift:
      constructor:
        by position: [finding, kind, target, line, source, to, state, message, place, basis,
          diff, quote_survives, candidates, permalink, hits, later, context]
        by name: [finding, kind, target, line, source, to, state, message, place, basis, diff,
          quote_survives, candidates, permalink, hits, later, context]
        must be given: [finding, kind, target, line, source, to, state, message]
        defaults: {place: None, basis: None, diff: None, quote_survives: None, candidates: (),
          permalink: None, hits: (), later: None, context: 'False'}
      attributes: [basis, candidates, context, diff, finding, hits, kind, later, line, message,
        permalink, place, quote_survives, source, state, target, to]
      methods: {}
    KbgenError:
      constructor:
        by position: [message, hint]
        by name: [message, hint]
        must be given: [message]
        defaults: {hint: None}
      attributes: [hint, message]
      methods: {}
    Record:
      constructor:
        by position: [id, path, file, meta, body, body_line, lines, citations, source, wrong,
          digest]
        by name: [id, path, file, meta, body, body_line, lines, citations, source, wrong, digest]
        must be given: [id, path, file, meta, body, body_line, lines, citations, source]
        defaults: {wrong: frozenset(), digest: b''}
      attributes: [body, body_line, citations, digest, file, id, lines, meta, path, source,
        wrong]
      methods:
        problem:
          by position: [self, rule, line, message, hint, severity]
          by name: [self, rule, line, message, hint, severity]
          must be given: [self, rule, line, message, hint]
          defaults: {severity: None}
    RecordResult:
      constructor:
        by position: [record, checks, diagnostics, first_preview, first_stable, since_reached,
          drift]
        by name: [record, checks, diagnostics, first_preview, first_stable, since_reached, drift]
        must be given: [record]
        defaults: {checks: (), diagnostics: (), first_preview: None, first_stable: None, since_reached: None,
          drift: ()}
      attributes: [checks, diagnostics, drift, first_changes, first_preview, first_stable, record,
        since_reached]
      methods: {}
    Report:
      constructor:
        by position: [base, results, diagnostics, checked_at, sources, receipts_checked]
        by name: [base, results, diagnostics, checked_at, sources, receipts_checked]
        must be given: [base, results, diagnostics, checked_at]
        defaults: {sources: <factory>, receipts_checked: 'False'}
      attributes: [base, checked_at, checks, diagnostics, drift, receipts_checked, results,
        sources, summary]
      methods:
        exit_code:
          by position: [self, allow_unchecked]
          by name: [self, allow_unchecked]
          must be given: [self]
          defaults: {allow_unchecked: 'False'}
commands:
  kbgen validate:
    -h: {values: 0}
    --help: {values: 0}
    argument 1: {values: '*'}
    --source: {values: 1, repeatable: true}
    --format:
      values: 1
      choices: [text, json, github, sarif]
      default: text
    must be given: []
  kbgen verify:
    -h: {values: 0}
    --help: {values: 0}
    argument 1: {values: '*'}
    --source: {values: 1, repeatable: true}
    --changed-since: {values: 1}
    --allow-unchecked: {values: 0}
    -v: {values: 0}
    --verbose: {values: 0}
    --offline: {values: 0}
    --repo: {values: 1, repeatable: true}
    --archive: {values: 1}
    --format:
      values: 1
      choices: [text, json, github, sarif]
      default: text
    must be given: []
  kbgen build:
    -h: {values: 0}
    --help: {values: 0}
    --out: {values: 1}
    --keep-going: {values: 0}
    --strict: {values: 0}
    --offline: {values: 0}
    --repo: {values: 1, repeatable: true}
    --archive: {values: 1}
    --format:
      values: 1
      choices: [text, json, github, sarif]
      default: text
    must be given: []
  kbgen serve:
    -h: {values: 0}
    --help: {values: 0}
    --port: {values: 1, default: 8000}
    --offline: {values: 0}
    --repo: {values: 1, repeatable: true}
    --archive: {values: 1}
    must be given: []
  kbgen probe:
    -h: {values: 0}
    --help: {values: 0}
    argument 1: {values: '*'}
    --with: {values: 1, repeatable: true}
    --no-save: {values: 0}
    --dry-run: {values: 0}
    --format:
      values: 1
      choices: [text, json]
      default: text
    must be given: []
  kbgen init:
    -h: {values: 0}
    --help: {values: 0}
    argument 1: {values: '?', default: .}
    --title: {values: 1}
    --source: {values: 1, repeatable: true}
    --install-from: {values: 1}
    --dry-run: {values: 0}
    must be given: []
  kbgen new:
    -h: {values: 0}
    --help: {values: 0}
    argument 1: {values: 1}
    --id: {values: 1}
    --kind:
      values: 1
      choices: [finding, guide]
      default: finding
    --source: {values: 1}
    --date: {values: 1}
    --channel: {values: 1}
    --half: {values: 1}
    --consequence: {values: 1}
    --publish: {values: 0}
    --dry-run: {values: 0}
    must be given: [argument 1]
  kbgen cite:
    -h: {values: 0}
    --help: {values: 0}
    argument 1: {values: '?'}
    --quote: {values: 1}
    --phrase: {values: 1}
    --at: {values: 1}
    --ref: {values: 1}
    --source: {values: 1}
    --into: {values: 1}
    --note: {values: 1}
    --role:
      values: 1
      choices: [evidence, context]
    --offline: {values: 0}
    --repo: {values: 1, repeatable: true}
    --dry-run: {values: 0}
    must be given: []
  kbgen pin:
    -h: {values: 0}
    --help: {values: 0}
    argument 1: {values: '*'}
    --source: {values: 1, repeatable: true}
    --release: {values: 1, repeatable: true}
    --offline: {values: 0}
    --repo: {values: 1, repeatable: true}
    --dry-run: {values: 0}
    must be given: []
  kbgen import:
    -h: {values: 0}
    --help: {values: 0}
    argument 1: {values: +}
    --credit: {values: 1}
    --credit-url: {values: 1}
    --credit-license: {values: 1}
    -v: {values: 0}
    --verbose: {values: 0}
    --dry-run: {values: 0}
    must be given: [argument 1]
  kbgen drift:
    -h: {values: 0}
    --help: {values: 0}
    argument 1: {values: '*'}
    --source: {values: 1, repeatable: true}
    --to: {values: 1, repeatable: true}
    --all-releases: {values: 0}
    --fail-on: {values: 1, repeatable: true}
    -v: {values: 0}
    --verbose: {values: 0}
    --offline: {values: 0}
    --repo: {values: 1, repeatable: true}
    --format:
      values: 1
      choices: [text, json, github, sarif]
      default: text
    must be given: []
  kbgen archive:
    -h: {values: 0}
    --help: {values: 0}
    argument 1: {values: '*'}
    --source: {values: 1, repeatable: true}
    --out: {values: 1}
    --force: {values: 0}
    --offline: {values: 0}
    --repo: {values: 1, repeatable: true}
    --format:
      values: 1
      choices: [text, json, github, sarif]
      default: text
    must be given: [--out]
  kbgen schema:
    -h: {values: 0}
    --help: {values: 0}
    --out: {values: 1}
    must be given: []
  kbgen completion:
    -h: {values: 0}
    --help: {values: 0}
    argument 1:
      values: 1
      choices: [bash, zsh, tcsh]
    must be given: [argument 1]
  kbgen:
    -h: {values: 0}
    --help: {values: 0}
    --version: {values: 0}
    -C: {values: 1}
    must be given: [argument 1]
entry_points:
  scripts: [kbgen]
  mkdocs plugins:
    kbgen:
      offline: false
      keep_going: false
      repos: {}
  pre-commit hooks: {kbgen-validate: kbgen validate}
rules: [channel-mismatch, channel-partial, commit-ambiguous, commit-missing, commit-unreachable,
  drift-ambiguous, drift-changed, drift-gone, drift-unchecked, duplicate-id, evidence-postdates,
  lines-out-of-range, no-pinned-receipt, no-records, not-text, package-hash, path-missing, prose-reference,
  quote-missing, receipt-unpinned, record-field, record-syntax, search-mismatch, search-vacuous,
  several-series, tag-missing, tag-moved, unchecked, unknown-reference, version-mismatch, version-partial]
schemas:
  config.schema.json:
    $: [format, title, description, url, edit_url, compare_releases, sources]
    $.sources.*: [label, repo, aliases, homepage, license, package, tags, pins, questions, rejected_evidence,
      compare_releases, extra]
    $.sources.*.tags.* is one of: [stable, preview, nightly, ignore]
    $.sources.*.pins.*: [commit, sha256]
  drift.schema.json:
    $: [format, drift, first_changed, diagnostics]
    $.format is one of: [1]
    $.drift: [path, start, end, finding, target, to, state, kind, file, line, source, basis,
      message, diff, quote_survives, candidates, permalink, hits, later]
    $.drift.state is one of: [unchanged, moved, changed, gone, ambiguous, unchecked]
    $.drift.kind is one of: [lines, file, search]
    $.drift.basis is one of: [git, package]
    $.drift.candidates: [path, start, end]
    $.drift.hits: [path, line, text]
    $.first_changed: [finding, target, line, to, state]
    $.first_changed.state is one of: [unchanged, moved, changed, gone, ambiguous, unchecked]
    $.diagnostics: [rule, severity, finding, file, line, message, hint, ignored]
    $.diagnostics.severity is one of: [error, warning, note]
  findings.schema.json:
    $: [format, title, url, checked_at, sources, findings]
    $.format is one of: [1]
    $.sources: [id, label, url, repo, license, questions]
    $.findings: [id, url, kind, status, title, source, date, channel, half, consequence, versions,
      questions, tags, evidence, checks, first_preview, first_stable, since_reached, releases,
      related, superseded_by, corrections, credit]
    $.findings.kind is one of: [finding, guide]
    $.findings.status is one of: [published, imported, superseded, withdrawn]
    $.findings.channel is one of: [tagged-release, preview-or-beta, main-unreleased, docs-only,
      pinned-changelog-only, paper]
    $.findings.half is one of: [capability, defect, both]
    $.findings.evidence is one of: [verified, package, partial, unchecked, failed, listed, none,
      withdrawn]
    $.findings.checks: [kind, target, status, basis, message]
    $.findings.checks.kind is one of: [lines, file, tree, commit, tag, pull, compare, link,
      search, channel, version]
    $.findings.checks.status is one of: [verified, failed, unchecked, listed]
    $.findings.checks.basis is one of: [git, package]
    $.findings.first_preview: [name, date, basis, or_earlier]
    $.findings.first_preview.basis is one of: [git, package]
    $.findings.first_stable: [name, date, basis, or_earlier]
    $.findings.first_stable.basis is one of: [git, package]
    $.findings.since_reached is one of: [stable, preview, nightly]
    $.findings.releases: [source, release, state]
    $.findings.releases.state is one of: [unchanged, moved, changed, gone, ambiguous, unchecked,
      partial]
    $.findings.corrections: [date, note, field, before, after]
    $.findings.credit: [name, url, license]
  record.schema.json:
    $: [title, kind, status, status_note, source, date, date_note, channel, channel_note, half,
      half_note, consequence, versions, questions, receipts, searches, not_reached, confidence,
      tags, rejected_evidence, related, credit, corrections, superseded_by, probes, extra, ignore]
    $.kind is one of: [finding, guide]
    $.status is one of: [published, draft, imported, superseded, withdrawn]
    $.channel is one of: [tagged-release, preview-or-beta, main-unreleased, docs-only, pinned-changelog-only,
      paper]
    $.half is one of: [capability, defect, both]
    $.receipts: [url, quote, note, role, channel, versions]
    $.receipts.role is one of: [evidence, context]
    $.receipts.channel is one of: [tagged-release, preview-or-beta, main-unreleased, docs-only,
      pinned-changelog-only, paper]
    $.searches: [pattern, ignore_case, at, paths, expect, note]
    $.searches.expect is one of: [none, some]
    $.searches.expect: [only_in]
    $.credit: [name, url, license]
    $.corrections: [date, note, field, before, after, url, by, extra]
    $.probes: [script, title, expect, files, needs, timeout]
    $.probes.needs: [program, install]
    $.ignore: [rule, reason]
    $.ignore.rule is one of: [record-syntax, record-field, duplicate-id, unknown-reference,
      no-records, receipt-unpinned, no-pinned-receipt, prose-reference, commit-missing, commit-ambiguous,
      commit-unreachable, path-missing, lines-out-of-range, quote-missing, not-text, tag-missing,
      tag-moved, package-hash, search-mismatch, search-vacuous, version-mismatch, version-partial,
      channel-mismatch, channel-partial, evidence-postdates, several-series]
  report.schema.json:
    $: [format, summary, checks, releases, diagnostics]
    $.format is one of: [1]
    $.summary: [findings, errors, warnings, verified, failed, unchecked, listed]
    $.checks: [finding, kind, target, status, basis, excerpt, message, hint, file, line, source,
      commit, package, partial, search]
    $.checks.kind is one of: [lines, file, tree, commit, tag, pull, compare, link, search, channel,
      version]
    $.checks.status is one of: [verified, failed, unchecked, listed]
    $.checks.basis is one of: [git, package]
    $.checks.search: [command, files, count, hits]
    $.checks.search.hits: [path, line, text]
    $.releases: [finding, first_preview, first_stable, since_reached]
    $.releases.first_preview: [name, version, series, date, route, basis, or_earlier]
    $.releases.first_preview.basis is one of: [git, package]
    $.releases.first_stable: [name, version, series, date, route, basis, or_earlier]
    $.releases.first_stable.basis is one of: [git, package]
    $.releases.since_reached is one of: [stable, preview, nightly]
    $.diagnostics: [rule, severity, finding, file, line, message, hint, ignored]
    $.diagnostics.severity is one of: [error, warning, note]
json_output:
  verify:
    $: {format: int, summary: dict, checks: list, releases: list, diagnostics: list}
    $.summary: {findings: int, errors: int, warnings: int, verified: int, failed: int, unchecked: int,
      listed: int}
    $.checks: {finding: str, kind: str, target: str, status: str, basis: str, excerpt: str,
      message: str, hint: null, file: str, line: int, source: str, commit: str, package: null,
      partial: bool, search: dict}
    $.checks.search: {command: str, files: int, count: int, hits: list}
    $.checks.search.hits: {path: str, line: int, text: str}
    $.releases: {finding: str, first_preview: dict, first_stable: dict, since_reached: null}
    $.releases.first_preview: {name: str, version: str, series: null, date: str, route: str,
      basis: str, or_earlier: bool}
    $.releases.first_stable: {name: str, version: str, series: null, date: str, route: str,
      basis: str, or_earlier: bool}
    $.diagnostics: {rule: str, severity: str, finding: str, file: str, line: int, message: str,
      hint: str, ignored: str}
  drift:
    $: {format: int, drift: list, first_changed: list, diagnostics: list}
    $.drift: {finding: str, target: str, to: str, state: str, path: str, start: int, end: int,
      kind: str, file: str, line: int, source: str, basis: str, message: str, diff: str, quote_survives: null,
      candidates: list, permalink: str, hits: list, later: bool}
    $.drift.hits: {path: str, line: int, text: str}
    $.first_changed: {finding: str, target: str, line: int, to: str, state: str}
    $.diagnostics: {rule: str, severity: str, finding: str, file: str, line: int, message: str,
      hint: str, ignored: str}
  probe:
    $: {format: int, summary: dict, probes: list, diagnostics: list}
    $.summary: {probes: int, errors: int, reproduced: int, differs: int, failed: int, unchecked: int}
    $.probes: {finding: str, file: str, line: int, script: str, dependencies: list, overrides: list,
      status: str, message: null, hint: null, log: null, versions: dict, expected: dict, observed: dict,
      differences: list, saved: str}
    $.probes.versions: {Python: str}
    $.probes.expected: {doubled: str}
    $.probes.observed: {doubled: int}
site:
  addresses: [404.html, browse/index.html, corrections/index.html, feed.xml, findings.json,
    findings/retrying/index.html, findings/sends-four-times/index.html, findings/sends-four-times/releases.html,
    findings/sends-twice/index.html, findings/sends-twice/releases.html, index.html, llms.txt,
    sitemap.xml, sources/gadget/feed.xml, sources/gadget/index.html, sources/widget/feed.xml,
    sources/widget/index.html]
  anchors:
    findings/sends-twice/index.html: [receipt-1, receipt-1-L4, receipt-1-L5, receipt-1-L6, receipt-1-L7,
      receipt-1-L8, receipt-2, receipt-2-L1, receipt-3, receipt-4, receipt-5, receipt-6, receipt-7,
      search-1, search-2, search-3, search-4]
    findings/sends-twice/releases.html: [in-v2.0.0, in-v1.0.0]
  feed ids: ['urn:uuid:e396396d-d40f-57e3-8345-60e079c6a22c', 'urn:uuid:dd239551-c7ba-5af0-b7ee-f8e154559eb7',
    'urn:uuid:b34db49c-aad4-5de9-82cd-380efc8faeef', 'urn:uuid:b27af025-82ed-5867-92be-04dcbadc7c11']
  findings.json:
    $: {format: int, title: str, url: str, checked_at: str, sources: list, findings: list}
    $.sources: {id: str, label: str, url: str, repo: str, license: str, questions: dict}
    $.sources.questions: {twice: str}
    $.findings: {id: str, url: str, kind: str, status: str, title: str, source: str, date: str,
      channel: str, half: str, consequence: str, versions: list, questions: list, tags: list,
      evidence: str, checks: list, first_preview: dict, first_stable: dict, since_reached: null,
      releases: list, related: list, superseded_by: str, corrections: list, credit: dict}
    $.findings.checks: {kind: str, target: str, status: str, basis: str, message: str}
    $.findings.first_preview: {name: str, date: str, basis: str, or_earlier: bool}
    $.findings.first_stable: {name: str, date: str, basis: str, or_earlier: bool}
    $.findings.releases: {source: str, release: str, state: str}
    $.findings.corrections: {date: str, note: str, field: str, before: str, after: str}
    $.findings.credit: {name: str, url: str, license: str}
long_lists: [browse/2/index.html, browse/index.html]
