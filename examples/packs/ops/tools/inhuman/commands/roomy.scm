;;; /roomy: each connection's models, with the largest context window first.

(require "../lib/session.scm")

(define (windows connection)
  (sort (dict->alist (:windows (:live connection))) > cdr))

(define (connection-row connection)
  (define (model-row window)
    (harness/choice
      :name (car window)
      :annotation (string (quotient (cdr window) 1000) "k tokens")
      :action (use-model connection (car window))))
  (let ((rows (map model-row (windows connection))))
    (and (pair? rows)
         (harness/choice :name (:id connection) :choices rows))))

(harness/choice
  :name "Models by context window"
  :choices (filter-map connection-row (harness/kernel/connections)))
