import { randomUUID } from 'node:crypto';
import { resultLimit } from '../agent/executor';
import { runAgent } from '../agent/loop';
import type { Run } from '../agent/run';
import { screenOutput } from '../agent/screening';
import type { AgentSpec, Hooks } from '../agent/spec';
import { type AgentType, READING_KINDS, subagentSpec } from '../agent/subagents';
import type { FileChange } from '../checkpoints/types';
import type { ProofRecord, Review } from '../conversation/steps';
import { abortable } from '../util/async';
import { messageOf } from '../util/errors';
import { renderEvidence, renderPlan, renderProof } from './render';
import { verdictTool } from './verdict';

const REVIEWER: AgentType = {
  name: 'reviewer',
  description: '',
  prompt:
    "You review another agent's finished work, and can only read. Judge whether the changes do what the user asked: " +
    'look for missing parts, bugs, work that the user refused, and tests or checks that were weakened. Style and extras are no grounds to object. ' +
    'Read files if the diff is not enough, then call verdict.',
  readOnly: true,
  kinds: READING_KINDS,
  maxRounds: 20,
};

/** What Tickmark itself knows of the work. */
export interface Findings {
  changes: readonly FileChange[];
  changedTests: readonly string[];
  proof: ProofRecord | undefined;
}

async function briefing(run: Run, { changes, changedTests, proof }: Findings): Promise<string> {
  const { plan, copies } = run.conversation;
  const { task, list } = plan;
  const limit = resultLimit((await run.modelFor('review')).contextWindow);
  const evidence = new Map(list.steps.flatMap(({ evidence }) => (evidence ? [[evidence.command, evidence]] : [])));
  const diff = await screenOutput(run, 'git diff', await abortable(run.checkpoints.diff(changes), run.signal));
  const sections = {
    task: copies.clip(task?.words.join('\n\n') ?? '', limit),
    plan: task && renderPlan(task).join('\n'),
    evidence: [...evidence.values()].map((item) => renderEvidence(item, limit / 4 / evidence.size, copies)).join('\n'),
    changed_tests_and_check_scripts: changedTests.join('\n'),
    tests_before_and_after: proof && renderProof(proof),
    diff: copies.clip(diff, limit * 2) || 'No file changes were recorded.',
  };
  return Object.entries(sections)
    .flatMap(([name, text]) => (text ? `<${name}>\n${text}\n</${name}>` : []))
    .join('\n');
}

function reviewerSpec(parent: AgentSpec): AgentSpec<Review> {
  const spec = subagentSpec(parent, REVIEWER, `review-${randomUUID().slice(0, 8)}`);
  let reminders = 0;
  const remindOnce: Hooks = {
    afterAnswer: async () => (reminders++ === 0 ? { note: `Call the ${verdictTool.name} tool now.` } : 'unfinished'),
  };
  return { ...spec, role: () => 'review', tools: [...spec.tools, verdictTool], hooks: [...spec.hooks, remindOnce] };
}

/** A fresh, read-only context judges the work. Its silence or failure is recorded as just that. */
export async function review(run: Run, parent: AgentSpec, findings: Findings): Promise<Review> {
  let result: Review;
  try {
    const { value, answer } = await runAgent(run, reviewerSpec(parent), await briefing(run, findings));
    result = value ?? { result: 'no_verdict', feedback: answer };
  } catch (error) {
    run.signal.throwIfAborted();
    result = { result: 'error', feedback: messageOf(error) };
  }
  run.conversation.append({ type: 'reviewed', ...result });
  return result;
}
