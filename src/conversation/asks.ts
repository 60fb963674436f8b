import * as z from 'zod';
import { fileDiffSchema } from '../policy/effects';
import { grantSchema } from '../policy/rules';
import { plannedStepSchema } from './steps';

const summary = z.string();
/** `reason` says why this asks when the mode alone does not. "Always" is on offer when there are `grants`. */
const gated = { summary, reason: z.string().optional(), grants: z.array(grantSchema) };

/** Something that waits for the user. `summary` alone is enough to decide it, and is all that the API shows. */
export const askSchema = z.discriminatedUnion('kind', [
  z.object({
    kind: z.literal('plan'),
    summary,
    goal: z.string(),
    steps: z.array(plannedStepSchema),
    version: z.number(),
    /** The version before, to show the difference. */
    previous: z.array(plannedStepSchema).optional(),
    /** A change to an approved plan. Rejecting it keeps the plan and does not end the run. */
    amendment: z.boolean(),
  }),
  /** The user's permission to weaken these tests. `output` is how a test's old form fails on the new code. */
  z.object({
    kind: z.literal('tests'),
    summary,
    tests: z.array(z.object({ label: z.string(), output: z.string() })),
    diffs: z.array(fileDiffSchema),
  }),
  z.object({ kind: z.literal('edit'), ...gated, diffs: z.array(fileDiffSchema) }),
  z.object({
    kind: z.literal('command'),
    ...gated,
    command: z.string(),
    cwd: z.string(),
    purpose: z.string().optional(),
  }),
  z.object({ kind: z.literal('tool'), ...gated }),
  /** Going on past the `budget` grants as many tokens again. */
  z.object({ kind: z.literal('continue'), summary, budget: z.boolean().optional() }),
  /** With `isOpen`, the answer is to be typed, and the options are only ways out. */
  z.object({ kind: z.literal('question'), summary, options: z.array(z.string()), isOpen: z.boolean().optional() }),
]);
export type Ask = z.infer<typeof askSchema>;

export const answerSchema = z.object({
  /** `revise` asks for a new version of a plan. `withdrawn` is the host's: the run ended first. */
  decision: z.enum(['approve', 'reject', 'revise', 'withdrawn']),
  /** Feedback on a plan, the reason for a rejection, or the answer to a question. */
  note: z.string().optional(),
  always: z.boolean().optional(),
  /** The host rejected it, since nobody could be asked. */
  isUnattended: z.boolean().optional(),
  /** The plan as the user edited it. A step that the user added has an empty id. */
  steps: z.array(plannedStepSchema).optional(),
  allowEdits: z.boolean().optional(),
  /** Carries out the plan once for each of these models or profiles, in worktrees. Empty names the current one. */
  attempts: z.array(z.string()).min(2).max(4).optional(),
});
export type Answer = z.infer<typeof answerSchema>;
