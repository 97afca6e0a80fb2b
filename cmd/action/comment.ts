// Keeps one comment on the pull request up to date. A hidden marker at its start identifies it.
import { hash } from 'node:crypto'
import { info, warning } from '@actions/core'
import { context, getOctokit } from '@actions/github'

type Octokit = ReturnType<typeof getOctokit>

const PAGE_SIZE = 100

/** Each step of each workflow has its own comment, so that one that passes never replaces one that fails. */
function createMarker(commentId: string): string {
  const step = JSON.stringify([context.workflow, context.job, context.action, commentId])
  return `<!-- venn ${hash('sha256', step).slice(0, 16)} -->\n`
}

/**
 * Anyone can paste the marker, and could edit that comment afterwards. So a person's counts only if the token is
 * theirs.
 */
async function findComment(octokit: Octokit, issue_number: number, marker: string): Promise<number | undefined> {
  // The workflow's own token has no user.
  const getLogin = (): Promise<string | undefined> =>
    octokit.rest.users.getAuthenticated().then(
      ({ data }) => data.login,
      () => undefined,
    )
  const query = { ...context.repo, issue_number, per_page: PAGE_SIZE }
  for await (const { data: comments } of octokit.paginate.iterator(octokit.rest.issues.listComments, query)) {
    for (const { id, body, user } of comments)
      if (body?.startsWith(marker) && (user?.type !== 'User' || user.login === (await getLogin()))) return id
  }
  return undefined
}

/** Never rejects: a comment that cannot be written does not change the verdict. */
export async function updateComment(markdown: string, token: string, commentId: string): Promise<void> {
  const issue_number = context.payload.pull_request?.number
  if (issue_number === undefined) return info('venn wrote no comment, because this run is not for a pull request')
  try {
    const octokit = getOctokit(token)
    const marker = createMarker(commentId)
    const comment_id = await findComment(octokit, issue_number, marker)
    const comment = { ...context.repo, body: marker + markdown }
    await (comment_id === undefined
      ? octokit.rest.issues.createComment({ ...comment, issue_number })
      : octokit.rest.issues.updateComment({ ...comment, comment_id }))
  } catch (error) {
    const { status, message } = error as Error & { status?: number }
    const cause =
      status === 403
        ? "the token may not write comments. A fork's is read-only, and any other needs pull-requests: write"
        : message.replaceAll(token || '***', '***')
    warning(`${cause}. The report is in the job summary.`, { title: 'venn wrote no comment' })
  }
}
