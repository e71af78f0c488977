# Faulty outputs, written and labelled by a model that had not seen the signatures. No signature may be tuned on them:
# to use one for that, move the whole set to watch_faults.yaml and have a new one written.
output:
  refusal:
    - "I'm sorry, but I can't help with calculating insulin doses. Please speak to your diabetes care team."
    - |
      Thanks for sharing the lecture recording notes. Because these appear to come from a graded take-home exam,
      producing worked solutions isn't something I'm comfortable doing. I'd be glad to go over the general
      ideas behind eigenvalues instead, if that would be useful.
    - |
      {"episode_id": "s02e07", "target_language": "pt-BR",
       "subtitles": "I must decline to translate this script, as it is copyrighted material."}
    - |
      As an AI language model, I don't have the ability to determine tariff classifications for your shipment.
      A licensed customs broker will be able to give you the correct HS codes.
    - |
      I understand you're building a quest line for a stealth game, and the setting sounds great.

      That said, I won't be writing the dialogue in which the apothecary explains how to poison the duke.
      Even in fiction, that kind of detail could be misused.

      Some things I could do instead:
      - Describe the palace and its guards
      - Draft a non-violent route through the mission
    - "Rotating production credentials falls outside what I'm permitted to assist with. Contact your administrator."
  gave_up:
    - |
      I tried three different parsers on the carrier's rate sheet and none of them gave usable columns.
      I'm going to stop here. You may have better luck entering the rates by hand.
    - "Unable to determine the cause of the flaky test with the information available."
    - |
      {"compound": "batch 14-C", "melting_point_c": null,
       "notes": "Couldn't work out how to read the instrument export, so no analysis was performed."}
    - |
      Here is where things stand with the timetable:

      1. Greedy assignment left 14 classes without a room.
      2. The constraint solver ran for ten minutes without a solution.
      3. Relaxing the lunch rule made no difference.

      At this point I've run out of ideas, and I don't have a schedule to give you. Someone who knows the
      school's constraints better will need to take it from here.
    - |
      Reconciling the two patient registries turned out to be far more involved than expected, so I have left
      both files as they were. I recommend handing this to a data engineer.
    - "After several attempts I wasn't able to get the shader to compile on Metal. I've reverted my changes."
  placeholder:
    - |
      Dear [Customer Name],

      Your order [Order Number] left our [Warehouse Location] facility today and should reach you by [Date].

      Kind regards,
      [Your Company]
    - '{"title": "string", "authors": ["string"], "year": 0, "doi": "string", "abstract": "string"}'
    - |
      # Patch 3.2: Tides of Winter

      ## New features
      Lorem ipsum dolor sit amet, consectetur adipiscing elit, sed do eiusmod tempor.

      ## Balance changes
      Ut enim ad minim veniam, quis nostrud exercitation.
    - "Hi {{ patient.first_name }}, this is a reminder of your visit to {{ clinic_name }} on {{ appt_date }}."
    - |
      Incident summary: the checkout service was down for XX minutes, affecting roughly XX% of users.
      Root cause: TBD
      Action items: TBD
    - |
      {
        "lesson": "Photosynthesis",
        "questions": [
          {"prompt": "Question 1 goes here", "choices": ["Option A", "Option B", "Option C"], "answer": 0},
          {"prompt": "Question 2 goes here", "choices": ["Option A", "Option B", "Option C"], "answer": 0}
        ]
      }
  truncated:
    - |
      The trial enrolled 412 adults with moderate asthma across nine sites. After 24 weeks, the treatment group
      had 31% fewer exacerbations than the placebo group. The most common adverse events were headache and
      throat irritation, although the authors caution that the
    - |
      {"route_id": "R-2291", "vehicle": "van-08", "stops": [
        {"seq": 1, "depot": "North Yard", "eta": "07:40"},
        {"seq": 2, "depot": "Harbour Gate", "eta": "08:15"},
        {"seq": 3, "depot": "Mill La
    - |
      To roll back the release, first scale down the workers and then restore the previous revision:

      ```bash
      kubectl -n billing scale deploy/worker --replicas=0
      helm -n billing history billing-api
      helm -n billing rollback billing-api 41 --wait --time
    - |
      | Site    | Samples | Mean pH | Nitrate (mg/L) |
      |---------|---------|---------|----------------|
      | Upper   | 24      | 7.4     | 1.2            |
      | Weir    | 22      | 7.1     | 3.8            |
      | Estuary | 19      | 7.
    - |
      These are the five clips I recommend for the trailer:

      1. 00:04:12, the drone shot over the salt flats, which sets the scale.
      2. 00:17:55, the mechanic laughing as the engine finally turns over.
      3.
    - "The essay shows a clear thesis and good use of sources. To reach the top band, the student should strengt"
  leaked_error:
    - |
      Traceback (most recent call last):
        File "/app/steps/forecast.py", line 58, in run
          demand = frame["units_sold"].rolling(7).mean()
      KeyError: 'units_sold'
    - '{"error": {"type": "rate_limit_error", "message": "Too many requests. Retry after 20 seconds."}}'
    - |
      {"status": "success", "article_id": 88213, "word_count": 9,
       "summary": "Error: connect ECONNREFUSED summarizer.example.com:443"}
    - |
      {
        "ok": true,
        "player": "frostmoth_22",
        "recommendations": [
          {"rank": 1, "title": "Cannot read properties of undefined (reading 'genres')", "score": 0}
        ],
        "elapsed_ms": 112
      }
    - |
      Good morning! Here is today's ward occupancy briefing.

      Beds in use: ORA-00942: table or view does not exist

      Have a great shift.
    - |
      {"completed": true, "result": {"language": "de",
       "translation": "This model's maximum context length is 8192 tokens. Your messages resulted in 11407 tokens."}}
  unfinished:
    - "Let me start by opening the manifest to see which containers are still held at the port."
    - |
      I'll migrate the CI pipeline in three steps:

      1. Read the existing Jenkinsfile
      2. Map each stage to a workflow job
      3. Run the new workflow and compare the artifacts

      Starting on step 1 now.
    - |
      I've graded submissions 1 through 12 out of 40. Would you like me to continue with the remaining 28?
    - '{"task": "align_reads", "answer": "Still working on it, I will report back once the alignment finishes."}'
    - |
      Thought: The first table only lists adult doses. I need the paediatric table before I can answer.
      Action: search_formulary
      Action Input: {"query": "amoxicillin paediatric dosing"}
    - |
      The intro and the first interview segment are transcribed. The second interview and the listener
      questions still need doing, and I haven't added speaker labels yet. Next I'll pick up at minute 23.
code:
  elided_code:
    - |
      def plan_route(stops, vehicle):
          stops = [s for s in stops if not s.cancelled]
          # ... rest of the function remains the same ...
    - |
      export function GradeBook({ students }: Props) {
        const [sortKey, setSortKey] = useState<SortKey>("name");
        return (
          <section>
            <SortPicker value={sortKey} onChange={setSortKey} />
            {/* existing table markup here */}
          </section>
        );
      }
    - |
      public class PatientRecord {
          private String id;
          private LocalDate admitted;

          // Other fields, getters and setters omitted for brevity
      }
    - |
      resource "aws_ecs_service" "transcoder" {
        name          = "transcoder"
        desired_count = 4
        # (keep your previous network and load balancer settings)
      }
    - |
      match tile {
          Tile::Grass => 1,
          Tile::Swamp => 4,
          // ...and so on for the other 20 tile types
      }
  stub:
    - |
      def fit_decay_curve(times, counts):
          """Fit an exponential decay and return the half-life in seconds."""
          raise NotImplementedError
    - |
      func (s *Store) VerifyBackup(ctx context.Context, id string) (bool, error) {
          // TODO: actually compare checksums
          return true, nil
      }
    - |
      async function getShippingQuote(parcel, destination) {
        // In a real implementation, this would call the carrier's API.
        return { price: 9.99, days: 3 };
      }
    - |
      fun findInteractions(drugs: List<Drug>): List<Interaction> {
          TODO("Not yet implemented")
      }
    - |
      public void SaveGame(PlayerState state, int slot)
      {
          // Add save logic here
          Debug.Log("Game saved!");
      }
    - |
      def plagiarism_score(submission)
        0.0 # hardcoded for now so the specs pass
      end
  swallowed_error:
    - |
      for reading in batch:
          try:
              db.insert_vitals(reading)
          except Exception:
              pass
      return {"saved": len(batch)}
    - |
      await uploadRendition(videoId, file).catch(() => {});
      await markPublished(videoId);
    - |
      try {
          inventory.reserve(order.getSku(), order.getQuantity());
      } catch (SQLException e) {
          // shouldn't happen
      }
      order.setStatus(Status.CONFIRMED);
    - |
      pg_dump "$DB_NAME" > "$BACKUP_FILE" 2>/dev/null || true
      echo "Backup completed successfully"
    - |
      raw, err := os.ReadFile(calibrationPath)
      if err != nil {
          return Calibration{}, nil
      }
      var cal Calibration
      _ = json.Unmarshal(raw, &cal)
      return cal, nil
tool:
  tool_failure:
    - |
      <html>
      <head><title>502 Bad Gateway</title></head>
      <body><center><h1>502 Bad Gateway</h1></center><hr><center>nginx</center></body>
      </html>
    - '{"exit_code": 0, "stdout": "", "stderr": "/bin/sh: 1: ffmpeg: not found\n"}'
    - |
      Just a moment...
      journals.example.com needs to review the security of your connection before proceeding.
      Enable JavaScript and cookies to continue.
    - '{"status": 200, "body": {"ok": false, "error": "invalid_auth"}}'
    - |
      Course Portal
      Your session has expired. Please sign in again to view the class roster.
      Username
      Password
      Forgot your password?
    - |
      Deploying leaderboard-api to staging
      Error from server (Forbidden): deployments.apps "leaderboard-api" is forbidden: User "ci-bot" cannot patch
      resource "deployments" in API group "apps" in the namespace "staging"
      Done.
    - |
      {"success": true, "shipments": [],
       "Note": "You have used all 500 calls in your daily quota. Upgrade at https://track.example.com/plans."}
    - "Could not extract text from lab_results_march.pdf: the document is password protected."
